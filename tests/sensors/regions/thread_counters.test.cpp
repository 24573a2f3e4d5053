#include <ergon/sensors/regions/thread_counters.hpp>
#include <ergon/tests/support/property.hpp>
#include <ergon/tests/support/support.hpp>

#include <cerrno>

namespace ergon {

namespace {

/// A PMU whose every counter shows `reading`.
struct OneReadingPmu : CounterSource {
  int probe(const perf_event_attr& /*attributes*/) override { return probe_error; }
  int open(const perf_event_attr& /*attributes*/, int /*task*/, int /*cpu*/,
           int /*leader*/) override {
    return open_error != 0 ? -open_error : ++opened;
  }
  bool read(int /*leader*/, std::span<CounterReading> readings) override {
    ++reads;
    std::ranges::fill(readings, reading);
    return true;
  }
  void close(int /*handle*/) override { --opened; }

  CounterReading reading;
  int probe_error = 0;
  int open_error = 0;
  int opened = 0;
  int reads = 0;
};

std::vector<Event> cycles_and_faults() {
  return {resolve_event("cycles", {}), resolve_event("page-faults", {})};
}

} // namespace

TEST_CASE("an odometer gives the sum and the marks of any span of its steps") {
  test::check_property(
      [](const std::vector<std::uint8_t>& before, const std::vector<std::uint8_t>& during) {
        const auto step = [](std::uint8_t n) { return Figure{n * 1.0, static_cast<Mark>(n % 64)}; };
        Odometer odometer;
        odometer.add({});
        for (const auto n : before)
          odometer.add(step(n));
        const auto earlier = odometer;
        Figure expected{0};
        for (const auto n : during) {
          odometer.add(step(n));
          expected = {expected.value + n, expected.marks | step(n).marks};
        }
        RC_ASSERT(odometer.since(earlier).value == expected.value);
        RC_ASSERT(odometer.since(earlier).marks == expected.marks);
      });
}

TEST_CASE("a thread's multiplexed count is scaled, and unknown while its counter never ran") {
  const auto pmu = std::make_shared<OneReadingPmu>();
  test::Heard heard;
  const ThreadPlan plan{{resolve_event("cycles", {})}, pmu, heard};
  ThreadCounters counters{plan, heard};
  const auto start = counters.read();
  pmu->reading = {100, 3000, 2000};
  const auto scaled = counters.read();
  CHECK(scaled.counts[0].since(start.counts[0]).value == 150);
  CHECK(scaled.counts[0].since(start.counts[0]).marks == Mark::scaled);
  CHECK(scaled.cpu_seconds.since(start.cpu_seconds).value == doctest::Approx(3e-6).scale(0));
  pmu->reading = {100, 4000, 2000};
  const auto starved = counters.read();
  CHECK_FALSE(starved.counts[0].since(scaled.counts[0]).known());
  CHECK(starved.counts[0].since(start.counts[0]).marks == (Mark::scaled | Mark::partial));
}

TEST_CASE("software events beside hardware ones cost a thread no second group") {
  const auto pmu = std::make_shared<OneReadingPmu>();
  test::Heard heard;
  const ThreadPlan plan{cycles_and_faults(), pmu, heard};
  ThreadCounters counters{plan, heard};
  pmu->reads = 0;
  CHECK(counters.read().counts[1].since({}).value > 0);
  CHECK(pmu->reads == pmu->opened);
}

TEST_CASE("a thread that perf refuses keeps its CPU time and page faults") {
  const auto pmu = std::make_shared<OneReadingPmu>();
  test::Heard heard;
  std::string expected = "cycles is not counted: not permitted";
  SUBCASE("for want of privilege") {
    pmu->probe_error = EACCES;
  }
  SUBCASE("for want of descriptors") {
    pmu->open_error = EMFILE;
    expected = "did not open: out of file descriptors";
  }
  const ThreadPlan plan{cycles_and_faults(), pmu, heard};
  ThreadCounters counters{plan, heard};
  const auto& now = counters.read();
  CHECK(heard.said(expected));
  CHECK_FALSE(now.counts[0].since({}).known());
  CHECK(now.counts[1].since({}).value > 0);
  CHECK(now.cpu_seconds.since({}).value > 0);
}

} // namespace ergon
