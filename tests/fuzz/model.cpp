// Model files, and the formulas that their coefficients make.
// Instruments: formulas/power/*.cpp
#include <ergon/formulas/power/catalog.hpp>
#include <ergon/tests/fuzz/fuzzer.hpp>

#include <algorithm>

namespace ergon::fuzz {

namespace {

/// One second of a machine whose one target does half of its work, with these counters.
Frame half_busy(const std::vector<std::string>& events) {
  Frame frame;
  frame.tick.interval_ns = 1'000'000'000;
  frame.set_rows(make_rows({{Kind::app, "target"}}));
  const auto add = [&](Column column, double all) {
    const auto figures = frame.put(make_column(std::move(column)));
    std::ranges::fill(figures, Figure{all / 2});
    figures[machine_row] = {all};
    figures[idle_row] = {0};
  };
  for (const int core : {-1, 0}) {
    add({.name = "cpu_seconds", .unit = "s", .core = core}, 1);
    for (const auto& event : events)
      add({.section = Section::counter, .name = event, .core = core}, 2e9);
  }
  return frame;
}

} // namespace

const Fuzzer model_fuzzer{[](std::string_view input) {
  const auto model = parse_model(input, "input");
  require(parse_model(to_text(model), "copy") == model, "a model survives being written");
  const Machine machine{{{{}, {.id = 1}}, 1}, "", false, {10, 100}};
  const auto formula =
      choose_power_formula({.model = model}, {.machine = machine, .hardware_counters = true})
          .make();
  auto frame = half_busy(formula->needs().events);
  formula->start(unheard());
  formula->apply(frame, unheard());
  for (const auto& [column, figures] : frame.series())
    for (const auto& figure : figures)
      require(!(figure.value < 0), "no figure is negative");
}};

} // namespace ergon::fuzz
