// The definitions that --expression takes, and that recordings keep.
// Instruments: formulas/custom/expression*.cpp
#include <ergon/formulas/custom/expression.hpp>
#include <ergon/tests/fuzz/fuzzer.hpp>

#include <algorithm>

namespace ergon::fuzz {

const Fuzzer expression_fuzzer{[](std::string_view input) {
  const std::vector<std::string> names{"a",       "page-faults", "msr/tsc/",
                                       "seconds", "joules",      "cpu/event=1,umask=2/"};
  const Vocabulary vocabulary{
      [&](const std::string& name) { return std::ranges::count(names, name) > 0; },
      [&] { return std::vector{names}; }};
  const auto value = defined_value(std::string{input});
  const auto formula =
      make_expression_formula(value, compile_expression({std::string{input}, vocabulary}));
  Frame frame;
  frame.tick.interval_ns = 1'000'000'000;
  frame.set_rows(make_rows());
  for (const auto& name : names) {
    const auto figures = frame.add(make_column({Section::counter, name}));
    figures[machine_row] = {3};
    figures[idle_row] = {0};
  }
  formula->apply(frame, unheard());
}};

} // namespace ergon::fuzz
