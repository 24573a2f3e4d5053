#include <ergon/formulas/aggregate.hpp>

#include <ergon/tests/support/support.hpp>

#include <algorithm>

using namespace ergon;

namespace {

Figure aggregate_of(std::string_view how, double last) {
  Frame frame;
  frame.set_rows(
      make_rows({{Kind::app, "a"}, {Kind::app, "b"}, {Kind::app, "c"}, {Kind::app, "d"}}));
  // The targets overlap, so their union is less than their sum.
  std::ranges::copy(std::vector<Figure>{{100}, {14}, {86}, {0}, {7}, {1}, {2}, {last}},
                    frame.add(make_column({Section::field, "x"})).begin());
  test::Heard heard;
  Aggregate{Aggregator::named(how)}.apply(frame, heard);
  CHECK(frame.rows().back() == Row{Kind::aggregate, std::string{how}});
  return frame.find(Section::field, "x").back();
}

} // namespace

TEST_CASE("an aggregate reduces one tick's targets, and its sum counts each process once") {
  CHECK(aggregate_of("sum", 6).value == 14);
  CHECK(aggregate_of("min", 6).value == 1);
  CHECK(aggregate_of("max", 6).value == 7);
  CHECK(aggregate_of("mean", 6).value == 4);
  CHECK(aggregate_of("median", 4).value == 3);
}

TEST_CASE("an aggregate leaves out unknown figures, and says so") {
  CHECK(aggregate_of("median", NAN).value == 2);
  CHECK(aggregate_of("min", NAN).marks == Mark::partial);
}
