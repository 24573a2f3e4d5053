#include <ergon/bus/frame_sum.hpp>

#include <ergon/tests/support/property.hpp>

using namespace ergon;

namespace {

Frame second_with(Figure figure) {
  static const auto column = make_column({Section::value, "x"});
  Frame frame;
  frame.tick.interval_ns = 1'000'000'000;
  frame.add(column)[machine_row] = figure;
  return frame;
}

} // namespace

TEST_CASE("figures that come late give the total of punctual ones, which is partial until then") {
  test::check_property([](const std::vector<std::pair<std::uint8_t, bool>>& ticks) {
    FrameSum sum;
    FrameSum owed;
    double expected = 1;
    bool any_late = false;
    sum.add(second_with({1}));
    for (const auto& [amount, late] : ticks) {
      const Figure figure{static_cast<double>(amount)};
      sum.add(second_with(late ? Figure{} : figure));
      if (late)
        owed.add(second_with(figure));
      expected += amount;
      any_late = any_late || late;
    }
    const auto total = [&] { return sum.result().at(machine_row, Section::value, "x"); };
    RC_ASSERT(total().has(Mark::partial) == any_late);
    sum.add_late(owed.result());
    RC_ASSERT(total().value == expected);
    RC_ASSERT(!total().has(Mark::partial));
    RC_ASSERT(sum.result().tick.seconds() == static_cast<double>(ticks.size() + 1));
  });
}
