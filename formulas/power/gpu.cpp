#include <ergon/formulas/power/gpu.hpp>

#include <algorithm>

namespace ergon {

GpuFormula::GpuFormula(std::string_view device)
    : column_{make_energy_column(device)}, reading_{reading_name(device)},
      use_{std::string{device} + "_use"} {}

void GpuFormula::learn(double joules, double use, double seconds) {
  // A GPU stays warm for a while after its work, so the baseline falls at once but rises slowly.
  constexpr double rise_seconds = 60;
  const double watts = joules / seconds;
  if (use > 0)
    joules_per_use_ = std::max(joules - idle_watts_.value_or(0) * seconds, 0.0) / use;
  else if (use == 0 && watts > 0)
    idle_watts_ = std::min(
        watts, std::lerp(idle_watts_.value_or(watts), watts, seconds / (seconds + rise_seconds)));
}

void GpuFormula::apply(Frame& frame, Diagnostics& /*diagnostics*/) {
  const auto rows = frame.put(column_);
  std::ranges::copy(frame.find(Section::reading, use_), rows.begin());
  const double use = rows[machine_row].value;
  const double seconds = frame.tick.seconds();

  Figure total{read_joules(frame, reading_), Mark::measured};
  if (total.known())
    learn(total.value, use, seconds);
  else if (use == 0)
    total = {idle_watts_.value_or(NAN) * seconds, Mark::estimated};
  else
    total = {idle_watts_.value_or(0) * seconds + joules_per_use_ * use, Mark::estimated};

  if (total.known() && std::isfinite(use)) {
    share_out(rows, total, idle_watts_.value_or(0) * seconds);
  } else {
    std::ranges::fill(rows, Figure{});
    rows[machine_row] = total;
  }
}

} // namespace ergon
