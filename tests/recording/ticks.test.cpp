#include <ergon/tests/recording/recorded.hpp>

#include <ergon/recording/frames/frame_blocks.hpp>
#include <ergon/recording/frames/tick_joiner.hpp>
#include <ergon/tests/support/property.hpp>

#include <algorithm>

namespace ergon::test {

using namespace std::chrono_literals;

TEST_CASE("the table ticks has the JSON fields, with objects as JSON text") {
  auto frame = frame_of(3 * second_ns, 2 * second_ns, 5, NAN);
  frame.set_rows(make_rows({{Kind::container, "caf\xe9", {{"pod", "p"}}}, {Kind::app, "b"}}));
  frame.add(make_column({Section::counter, "page-faults"}))[first_target_row] = {12, Mark::scaled};
  frame.add(make_column({Section::reading, "processes"}));
  for (const int core : {0, 1})
    frame.add(make_column({Section::counter, "cycles", "", Total::sum, core}))[first_target_row] = {
        10.0 + core};
  auto later = frame_of(4 * second_ns, second_ns, 1, 1);
  later.add(make_column({Section::field, "dram_joules", "J"}))[first_target_row] = {0.25};
  const Recorded file;
  file.write({frame, later});

  CHECK(file.csv("SELECT type, time_ns, interval_ns, kind, target, joules, watts, power_source, "
                 "dram_watts FROM ticks") ==
        "type,time_ns,interval_ns,kind,target,joules,watts,power_source,dram_watts\n"
        "tick,3000000000,2000000000,container,caf\\xe9,5,2.5,attributed,\n"
        "tick,3000000000,2000000000,app,b,,,,\n"
        "tick,4000000000,1000000000,app,a,1,1,attributed,0.25\n"
        "tick,4000000000,1000000000,app,b,1,1,attributed,\n");
  recording::Query query{file.path, "SELECT labels, flags, counters, \"values\", cores FROM ticks"};
  REQUIRE(query.next());
  const std::array expected{R"({"pod":"p"})", R"({"page-faults":["scaled"]})",
                            R"({"page-faults":12})", "{}",
                            R"({"0":{"counters":{"cycles":10}},"1":{"counters":{"cycles":11}}})"};
  for (std::size_t column = 0; column < expected.size(); ++column)
    CHECK(std::get<std::string_view>(query.value(column)) == expected.at(column));
}

TEST_CASE("a long tick is read every second, and is in the table as far as it goes") {
  CHECK(recording::reading_period(100ms) == 100ms);
  CHECK(recording::reading_period(1500ms) == 750ms);
  CHECK(recording::reading_period(1min) == 1s);

  const Recorded file;
  const auto reporter = file.start({.tick_ns = 3 * second_ns});
  const std::array expected{"1,1\n", "2,3\n", "3,6\n", "3,6\n1,4\n", "3,6\n2,9\n"};
  for (int frame = 1; const auto* ticks : expected) {
    reporter->report(frame_of(frame * second_ns, second_ns, frame, 0));
    CHECK(file.csv("SELECT interval_ns / 1e9 AS s, joules FROM ticks WHERE target = 'a'") ==
          std::string{"s,joules\n"} + ticks);
    ++frame;
  }
}

TEST_CASE("readings leave out what formulas and the aggregator added") {
  auto frame = frame_of(second_ns, second_ns, 1, 2);
  frame.set_rows(make_rows({{Kind::app, "a"}, {Kind::aggregate, "sum"}}));
  frame.add(make_column({Section::field, "cpu_seconds", "s"}))[first_target_row] = {0.5};
  frame.add(make_column({Section::value, "mine"}));
  frame.add(make_column({Section::reading, "package_joules", "J"}));
  RowsPtr rows;
  const auto readings = recording::readings_of(frame, rows);
  CHECK(readings.rows() == *make_rows({{Kind::app, "a"}}));
  REQUIRE(readings.series().size() == 2);
  CHECK(readings.at(first_target_row, Section::field, "cpu_seconds").value == 0.5);
  CHECK(readings.series()[1].column->name == "package_joules");
}

namespace {

Frame any_frame(std::int64_t end_ns) {
  Frame frame;
  frame.tick = {.time_ns = end_ns, .interval_ns = *rc::gen::inRange<std::int64_t>(1, second_ns)};
  std::vector<Row> rows(*rc::gen::inRange<std::size_t>(0, 3));
  for (auto& row : rows)
    row = {Kind::unit,
           *rc::gen::arbitrary<std::string>(),
           {{"k", *rc::gen::arbitrary<std::string>()}}};
  frame.set_rows(make_rows(rows));
  for (int core = *rc::gen::inRange(-1, 3); core < 2; ++core)
    for (auto& figure : frame.add(make_column({Section::reading, "r", "W", Total::max, core})))
      figure = {*rc::gen::oneOf(rc::gen::arbitrary<double>(), rc::gen::element<double>(0, 7, NAN)),
                static_cast<Mark>(*rc::gen::inRange(0, 64))};
  return frame;
}

bool same_series(const Series& a, const Series& b) {
  return *a.column == *b.column && std::ranges::equal(a.figures, b.figures, [](Figure x, Figure y) {
    return x.marks == y.marks && (x.known() ? x.value == y.value : !y.known());
  });
}

} // namespace

TEST_CASE("any frames read back exactly") {
  check_property([] {
    std::vector<Frame> frames;
    for (int left = *rc::gen::inRange(0, 5); left > 0; --left)
      frames.push_back(any_frame(*rc::gen::inRange(second_ns, 9 * second_ns)));
    const Recorded file;
    file.write(frames);
    const recording::Reader reader{file.path};
    recording::FrameReader recorded{reader};
    for (const auto& frame : frames) {
      const auto read = recorded.next().value();
      RC_ASSERT(read.tick.time_ns == frame.tick.time_ns);
      RC_ASSERT(read.tick.interval_ns == frame.tick.interval_ns);
      RC_ASSERT(std::ranges::equal(read.rows(), frame.rows()));
      RC_ASSERT(std::ranges::equal(read.series(), frame.series(), same_series));
    }
    RC_ASSERT(!recorded.next().has_value());
  });
}

} // namespace ergon::test
