#include <ergon/formulas/learning/activity.hpp>

#include "../power/rig.hpp"

namespace ergon::test {

TEST_CASE("frequency comes from the best source that a frame has, and outlasts an idle tick") {
  Activity activity;
  const auto hz_of = [&](const Frame& frame) {
    activity.read(frame);
    const auto load = activity.load(machine_row);
    return load.known[frequency_signal] ? load.speed * reference_hz : -1;
  };
  auto frame = Ticked{}.count("cycles", {6e9});
  CHECK(hz_of(frame) == -1);
  CHECK(hz_of(frame.cpu({2})) == doctest::Approx(3e9));
  CHECK(hz_of(frame.count("CPU_CLK_UNHALTED:REF_P", {3e8})) == doctest::Approx(2e9));
  CHECK(hz_of(frame.count("CPU_CLK_UNHALTED:REF_P", {12e9})) == doctest::Approx(1.25e9));
  CHECK(hz_of(frame.reading("frequency_hz", 4e9)) == doctest::Approx(4e9));
  CHECK(hz_of(Ticked{}.cpu({}).count("cycles", {})) == doctest::Approx(4e9));
}

TEST_CASE("a count that cannot be true is unknown to the model") {
  Activity activity;
  const auto frame = Ticked{2}
                         .cpu({1})
                         .count("cycles", {-1})
                         .count("instructions", {1e200})
                         .count("LLC_MISSES", {8});
  activity.read(frame);
  const auto load = activity.load(machine_row);
  CHECK(load.known == Signals{0b01001});
  CHECK(load.rates == PerEvent{0.5, 0, 0, 4});
}

TEST_CASE("an event is known in any spelling that libpfm4 takes") {
  CHECK(same_event("cycles", "cpu_clk_unhalted.thread_p"));
  CHECK(same_event("Instructions", "INST_RETIRED:ANY_P"));
  CHECK_FALSE(same_event("cycles", "CPU_CLK_UNHALTED:REF_P"));
}

TEST_CASE("a target whose counter failed is priced by its CPU time") {
  Activity activity;
  auto frame = Ticked{}.cpu({1, 1, 2}).count("cycles", {5, 1, 2});
  frame.series().back().figures[row_b] = {};
  activity.read(frame);
  std::vector<Figure> rows(frame.rows().size());
  activity.price_rows({0, 10, 0, 0}, machine_row, rows);
  CHECK(rows[row_a].value == 50);
  CHECK(rows[row_b].value == 20);
}

} // namespace ergon::test
