#include <ergon/formulas/whole_run.hpp>

#include <algorithm>

namespace ergon {

void WholeRun::apply(Frame& frame, Diagnostics& /*diagnostics*/) {
  std::ranges::fill(frame.add(wall_), Figure{frame.tick.seconds()});
  if (const auto package = frame.find(Section::reading, "package_joules"); !package.empty())
    std::ranges::fill(frame.add(machine_), package[machine_row]);
}

} // namespace ergon
