#include <ergon/bus/power.hpp>

#include <doctest/doctest.h>

using namespace ergon;

TEST_CASE("powers convert, add, scale and compare, and are never negative") {
  using enum Power::Unit;
  CHECK(Power{2, kilowatts} + Power{500} == Power{2.5, kilowatts});
  CHECK((Power{3, megawatts} / 2).in(kilowatts) == 1500);
  CHECK((Power{250, milliwatts} * 4).watts() == 1);
  CHECK(Power{999, milliwatts} < Power{1});
  CHECK(Power::from_joules(3, std::chrono::milliseconds{500}) == Power{6});
  CHECK_THROWS_AS(Power{1} - Power{2}, Error);
  CHECK_THROWS_AS(Power{1} / 0, Error);
}

TEST_CASE("a row's power is its joules over the interval, or none") {
  Frame frame;
  frame.tick.interval_ns = 500'000'000;
  frame.add(make_column({Section::field, "joules", "J"}))[targets_row] = {4};
  CHECK(Power::of(frame).value_or(Power{}).watts() == 8);
  CHECK_FALSE(Power::of(frame, machine_row).has_value());
  CHECK_FALSE(Power::of(frame, targets_row, "dram_joules").has_value());
}
