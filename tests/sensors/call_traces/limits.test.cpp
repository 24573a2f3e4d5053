#include <ergon/sensors/traces/limits.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/tests/sensors/call_traces/imported.hpp>
#include <ergon/tests/support/process.hpp>

namespace ergon::test {

namespace {

std::string times_over(std::string_view part, std::uint64_t times) {
  std::string text;
  while (times-- > 0)
    text += part;
  return text;
}

void check_refused(std::string_view text, const char* cause) {
  CHECK_THROWS_WITH_AS(imported(text), doctest::Contains{cause}, Error);
}

constexpr std::string_view one_call = R"([{"ph":"X","name":"a","ts":1,"dur":1}])";

} // namespace

TEST_CASE("import limits: a stack may be as deep as the limit, and no deeper, in every kind") {
  const auto most = traces::limits::depth.most;
  CHECK(imported(times_over("a;", most - 1) + "a 1\n").stacks.size() == most);
  const auto* cause = "over 100,000 calls within one another";
  check_refused(times_over("a;", most) + "a 1\n", cause);
  check_refused("app 1 [000] 1.000000: 1 cycles:\n" + times_over("\t1 f (m)\n", most + 1), cause);
  check_refused("[" + times_over(R"({"ph":"B","ts":1},)", most + 1), cause);
  check_refused("[" + times_over(R"({"ph":"X","ts":1,"dur":1},)", most + 1), cause);
  check_refused(R"([{"ph":"X","args":)" + times_over("[", 1001), "over 1,000 levels of JSON");
}

TEST_CASE("import limits: counts and times that no sum could hold are not taken") {
  for (const auto& text : {times_over("a;b 1e18\n", 5), times_over("a;b 4e18\n", 2),
                           times_over("a;b 4000000000000000001\n", 1), times_over("a;b 1e300\n", 1),
                           "a 1\na;b " + times_over("9", 30)})
    check_refused(text, "samples, or nanoseconds in samples");
  CHECK(imported("a;b 4e18\n").folded() == "a;b 4000000000000000000\n");
  CHECK(imported("a;b 3999999999999999999\n").folded() == "a;b 3999999999999999999\n");
  check_refused("app-1 [000] 9000000000.000000: sched_waking: comm=a pid=2 prio=1\n", "no event");
}

TEST_CASE("import limits: a gzip bomb is refused once it has shown what it is") {
  const auto packed = run({"sh", "-c", "head -c 1000000 /dev/zero | gzip"}).out;
  check_refused(times_over(packed, 5000).insert(0, run({"sh", "-c", "echo [{ | gzip"}).out),
                "unpacks to over 200 times its size");
}

TEST_CASE("import limits: a huge line that almost is a switch is skipped") {
  const auto trace = imported(
      "     app-1     [001] .... 2.0: sched_switch: " + times_over("] S ==> ", 500'000) + "\n");
  CHECK(trace.anomalies() == "trace_lines_skipped 1");
}

TEST_CASE("import limits: small lists that are no events cost no event before them") {
  const auto trace = imported(std::string{one_call} + times_over("[1]", 100'000));
  CHECK(trace.outline() == "a 1-2");
  CHECK(trace.anomalies() == "call_records_skipped 100000");
}

} // namespace ergon::test
