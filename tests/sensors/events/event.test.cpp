#include <ergon/sensors/events/event.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/sensors/events/counter_set.hpp>
#include <ergon/tests/support/scripted_counters.hpp>
#include <ergon/tests/support/support.hpp>

#include <map>

using namespace ergon;
using namespace ergon::test;

namespace {

perf_event_attr attributes_of(const std::string& name) {
  const Scratch no_pmus;
  return resolve_event(name, {.sysfs = no_pmus.path()}).encodings.at(0).attributes;
}

bool every_event(const Event&) {
  return true;
}

/// A sysfs with performance cores 0-1 and efficiency cores 2-3.
struct HybridSysfs {
  HybridSysfs() {
    const std::string devices = "bus/event_source/devices/";
    sysfs.write(devices + "cpu_core/type", "4\n");
    sysfs.write(devices + "cpu_core/cpus", "0-1\n");
    sysfs.write(devices + "cpu_core/format/event", "config:0-7,32-35\n");
    sysfs.write(devices + "cpu_core/format/umask", "config:8-15\n");
    sysfs.write(devices + "cpu_core/events/slots", "event=0x1a4,umask=0x4\n");
    sysfs.write(devices + "cpu_atom/type", "10\n");
    sysfs.write(devices + "cpu_atom/cpus", "2-3\n");
    sysfs.write(devices + "power/cpumask", "0\n");
  }

  Scratch sysfs;
  Roots roots{.sysfs = sysfs.path()};
};

std::map<std::size_t, Figure> read_counts(CounterSet& set) {
  std::map<std::size_t, Figure> counts;
  set.read([&](std::size_t event, int, Figure count) {
    auto& sum = counts.try_emplace(event, Figure{0}).first->second;
    sum = {sum.value + count.value, sum.marks | count.marks};
  });
  return counts;
}

} // namespace

TEST_CASE("perf's usual aliases name the kernel's generic events") {
  const std::map<std::string, std::pair<unsigned, unsigned>> expected{
      {"cycles", {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES}},
      {"instructions", {PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS}},
      {"branches", {PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS}},
      {"Cache-Misses", {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES}},
      {"ref-cycles", {PERF_TYPE_HARDWARE, PERF_COUNT_HW_REF_CPU_CYCLES}},
      {"LLC-load-misses", {PERF_TYPE_HW_CACHE, 0x10002}},
      {"L1-dcache-loads", {PERF_TYPE_HW_CACHE, 0}},
      {"cs", {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES}},
      {"faults", {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS}},
      {"migrations", {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS}},
      {"r412e", {PERF_TYPE_RAW, 0x412e}}};
  for (const auto& [name, encoding] : expected) {
    CAPTURE(name);
    const auto attributes = attributes_of(name);
    CHECK(attributes.type == encoding.first);
    CHECK(attributes.config == encoding.second);
    CHECK(attributes.exclude_kernel + attributes.exclude_user == 0);
  }
  CHECK(attributes_of("cycles:u").exclude_kernel + 0 == 1);
  CHECK(attributes_of("cycles:k").exclude_user + 0 == 1);
}

TEST_CASE("a list of events is split at commas and spaces, except within a PMU's terms") {
  CHECK(split_event_list("cycles, cpu/event=1, umask=2/u,,cs faults") ==
        std::vector<std::string>{"cycles", "cpu/event=1,umask=2/u", "cs", "faults"});
}

TEST_CASE_FIXTURE(HybridSysfs, "a PMU's events are encoded as sysfs describes them") {
  const auto encoding = resolve_event("cpu_core/slots/", roots).encodings.at(0);
  CHECK(encoding.attributes.config == 0x1000004a4);
  CHECK(encoding.cpus == std::vector{0, 1});
  CHECK_THROWS_AS(std::ignore = resolve_event("cpu_core/umask=0x100/", roots), UsageError);
  CHECK_THROWS_WITH(std::ignore = resolve_event("power/energy-pkg/", roots),
                    doctest::Contains("whole package"));
}

TEST_CASE_FIXTURE(HybridSysfs, "both kinds of core are counted, and moving between is no gap") {
  const std::array events{resolve_event("cycles", roots)};
  ScriptedCounters source;
  const CounterPlan plan{events, every_event, source};
  CounterSet set{plan, source, {{10}}};
  REQUIRE(source.counters.size() == 2);
  CHECK(source.counters[0].attributes.config == 10ULL << 32);
  CHECK(source.counters[1].attributes.config == 4ULL << 32);
  source.counters[0].reading = {300, 10, 3};
  source.counters[1].reading = {1400, 10, 7};
  const auto count = read_counts(set).at(0);
  CHECK(count.value == 1700);
  CHECK(count.marks == Mark::none);
}

TEST_CASE_FIXTURE(HybridSysfs, "each CPU gets its own PMU's counter, and an offline one none") {
  const std::array events{resolve_event("cycles", roots)};
  ScriptedCounters source;
  source.offline_cpu = 1;
  const CounterPlan plan{events, every_event, source};
  const CounterSet set{plan, source, {{-1}, {{0, 0}, {1, 1}, {2, 2}, {3, 3}}}};
  CHECK(set.error() == 0);
  std::map<int, std::uint64_t> pmus;
  for (const auto& counter : source.counters)
    pmus[counter.cpu] += counter.attributes.config >> 32;
  CHECK(pmus == std::map<int, std::uint64_t>{{0, 4}, {2, 10}, {3, 10}});
}

TEST_CASE("more events than hardware counters take turns, and are scaled in floating point") {
  std::vector<Event> events;
  events.reserve(7);
  for (std::uint64_t config = 0; config < 7; ++config)
    events.push_back(hardware_event("e", config));
  ScriptedCounters source;
  const CounterPlan plan{events, every_event, source};
  CounterSet set{plan, source, {{10}}};
  std::vector<int> leaders;
  leaders.reserve(7);
  for (const auto& counter : source.counters)
    leaders.push_back(counter.leader);
  CHECK(leaders == std::vector{0, 0, 0, 3, 3, 3, 6});
  source.counters[0].reading = {100, 19, 10};
  source.counters[6].reading = {0, 19, 0};
  const auto counts = read_counts(set);
  CHECK(counts.at(0).value == 190);
  CHECK(counts.at(0).marks == Mark::scaled);
  CHECK_FALSE(counts.at(6).known());
}

TEST_CASE("without kernel mode, counts say so, and those that would be a false 0 are not taken") {
  const std::array events{resolve_event("page-faults", {}), resolve_event("context-switches", {}),
                          resolve_event("cpu-migrations", {}), resolve_event("cs:u", {})};
  ScriptedCounters source;
  source.kernel_mode_permitted = false;
  const CounterPlan plan{events, every_event, source};
  CHECK(plan.counts(0));
  CHECK(plan.marks(0) == Mark::user_only);
  CHECK(plan.counters().size() == 1);
  CHECK(plan.problem(1).starts_with("not permitted"));
  CHECK(plan.problem(3).starts_with("it happens only in kernel mode"));
}
