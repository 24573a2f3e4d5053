#pragma once

#include <ergon/formulas/power/catalog.hpp>
#include <ergon/tests/support/support.hpp>

#include <numeric>

namespace ergon::test {

/// A frame with two targets that do not overlap.
inline constexpr std::size_t row_a = first_target_row;
inline constexpr std::size_t row_b = first_target_row + 1;

struct Amounts {
  double a = 0;
  double b = 0;
  double other = 0;
};

struct Ticked : Frame {
  explicit Ticked(double seconds = 1) {
    static const auto two_targets = make_rows({{Kind::app, "a"}, {Kind::app, "b"}});
    set_rows(two_targets);
    tick.interval_ns = std::llround(seconds * 1e9);
  }

  Ticked& with(Column column, Amounts of) {
    const auto figures = put(make_column(std::move(column)));
    const std::array values{of.a + of.b + of.other, of.a + of.b, of.other, 0.0, of.a, of.b};
    for (std::size_t row = 0; row < values.size(); ++row)
      figures[row].value = values[row];
    return *this;
  }

  Ticked& cpu(Amounts seconds) { return with({Section::field, "cpu_seconds"}, seconds); }

  Ticked& count(std::string event, Amounts counts, int core = -1) {
    return with({.section = Section::counter, .name = std::move(event), .core = core}, counts);
  }

  Ticked& reading(std::string name, double value) {
    put(make_column({Section::reading, std::move(name)}))[machine_row] = {value, Mark::measured};
    return *this;
  }

  [[nodiscard]] Figure figure(std::size_t row, std::string_view field = "joules") const {
    return at(row, Section::field, field);
  }

  /// The machine, targets, other, idle, a and b.
  void check(const std::array<double, 6>& expected, std::string_view field = "joules") const {
    for (std::size_t row = 0; row < expected.size(); ++row) {
      CAPTURE(row);
      if (std::isnan(expected[row]))
        CHECK_FALSE(figure(row, field).known());
      else
        CHECK(figure(row, field).value == doctest::Approx(expected[row]).epsilon(1e-9));
    }
  }
};

/// Four hardware threads that draw 10 W at rest and 50 W when busy.
inline PowerInputs small_machine(std::vector<std::string> metered = {}, bool counters = false) {
  PowerInputs inputs{.metered = std::move(metered), .hardware_counters = counters};
  inputs.machine.topology = {{{0, 0}, {1, 1}, {2, 0}, {3, 1}}, 2};
  inputs.machine.budget = {10, 50, "a table"};
  return inputs;
}

inline Model sample_model(const std::string& name) {
  return parse_model(content_of(source_dir() / "conf" / (name + ".json")), name);
}

/// A power formula that has been chosen and started.
struct Rig {
  explicit Rig(const PowerSettings& settings, const PowerInputs& inputs = small_machine())
      : choice{choose_power_formula(settings, inputs)}, formula{choice.make()} {
    formula->start(heard);
  }

  Ticked operator()(Ticked frame) {
    formula->apply(frame, heard);
    return frame;
  }

  PowerChoice choice;
  std::unique_ptr<Formula> formula;
  Heard heard;
};

} // namespace ergon::test
