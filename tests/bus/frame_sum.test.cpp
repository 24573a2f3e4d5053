#include <ergon/bus/frame_sum.hpp>

#include <ergon/tests/support/property.hpp>

using namespace ergon;

namespace {

using NamedValues = std::map<std::string, double>;

Frame frame_with(const NamedValues& values, Total total = Total::sum,
                 std::int64_t interval_ns = 1) {
  std::vector<Row> rows;
  rows.reserve(values.size());
  for (const auto& [name, value] : values)
    rows.push_back({Kind::app, name});
  Frame frame;
  frame.tick.interval_ns = interval_ns;
  frame.set_rows(make_rows(rows));
  auto figure = frame.add(make_column({Section::field, "x", "", total})).begin() + first_target_row;
  for (const auto& [name, value] : values)
    *figure++ = {value};
  return frame;
}

NamedValues values_in(const Frame& frame) {
  NamedValues values;
  for (auto row = first_target_row; row < frame.rows().size(); ++row)
    values[frame.rows()[row].name] = frame.at(row, Section::field, "x").value;
  return values;
}

} // namespace

TEST_CASE("each column totals by its own rule") {
  const std::map<Total, double> expected{
      {Total::sum, 12}, {Total::mean, 4}, {Total::min, 2}, {Total::max, 10}, {Total::last, 2}};
  for (const auto& [total, value] : expected) {
    auto frame = frame_with({{"a", 10}}, total, 1);
    REQUIRE(try_merge(frame, frame_with({{"a", 2}}, total, 3)));
    CHECK(values_in(frame).at("a") == doctest::Approx(value));
    CHECK(frame.tick.interval_ns == 4);
  }
}

TEST_CASE("a sum with unknown parts is partial, and never a false 0") {
  auto frame = frame_with({{"a", 1}, {"b", 0}, {"c", 1}});
  REQUIRE(try_merge(frame, frame_with({{"a", NAN}, {"b", NAN}})));
  const auto figures = frame.find(Section::field, "x").subspan(first_target_row);
  CHECK(figures[0].value == 1);
  CHECK(figures[0].marks == Mark::partial);
  CHECK_FALSE(figures[1].known());
  CHECK(figures[2].marks == Mark::none);
}

TEST_CASE("rows past the limit are totalled in one") {
  FrameSum sum{first_target_row + 1};
  sum.add(frame_with({{"a", 1}, {"b", 2}, {"c", 4}}));
  sum.add(frame_with({{"a", 8}, {"d", 16}}));
  CHECK(values_in(sum.result()) == NamedValues{{"a", 9}, {"[more]", 22}});
  CHECK(sum.rows_folded() == 3);
}

TEST_CASE("totals are the same however the frames were merged on their way") {
  test::check_property(
      [](const std::vector<std::pair<bool, std::vector<std::pair<bool, std::uint8_t>>>>& ticks) {
        NamedValues expected;
        std::vector<Frame> queue;
        for (const auto& [merges, counts] : ticks) {
          NamedValues values;
          for (const auto& [which, count] : counts) {
            values[which ? "a" : "b"] += count;
            expected[which ? "a" : "b"] += count;
          }
          if (queue.empty() || !merges || !try_merge(queue.back(), frame_with(values)))
            queue.push_back(frame_with(values));
        }
        FrameSum sum;
        for (const auto& frame : queue)
          sum.add(frame);
        RC_ASSERT(values_in(sum.result()) == expected);
        RC_ASSERT(sum.result().tick.interval_ns == std::ssize(ticks));
      });
}
