#include <ergon/sensors/counting/counter_sensor.hpp>

#include <ergon/actors/monitor.hpp>
#include <ergon/actors/plan.hpp>
#include <ergon/tests/actors/collected.hpp>
#include <ergon/tests/support/fake_procfs.hpp>
#include <ergon/tests/support/scripted_counters.hpp>

using namespace ergon;
using namespace ergon::test;

namespace {

/// Two cores of one CPU each, events A and B, and firefox as process 10 with threads 11 and 12.
struct ScriptedMachine {
  ScriptedMachine() {
    procfs.put({.pid = 10, .comm = "firefox", .further_threads = {11, 12}});
    source->baseline = {1, 1, 1};
    const CountingSetup setup{.roots = {procfs.path()},
                              .topology = {{{0, 0}, {1, 1}}, 2},
                              .events = {hardware_event("A", 1), hardware_event("B", 2)},
                              .per_core = true,
                              .source = source};
    sensor = spawn<SensorActor>(
        commons->runtime, Recipe<Sensor>{"counters", [setup] {
                                           return std::make_unique<CounterSensor>(setup, "perf");
                                         }});
  }

  [[nodiscard]] Monitor watch(const Target& target) {
    Monitor monitor{Plan{.commons = commons, .selection = {{target}}, .sensors = {sensor}}};
    monitor.on_counters(target, reports.callback());
    monitor.on_frame(frames.callback());
    return monitor;
  }

  FakeProcfs procfs;
  std::shared_ptr<ScriptedCounters> source = std::make_shared<ScriptedCounters>();
  std::shared_ptr<Commons> commons = std::make_shared<Commons>();
  std::shared_ptr<SensorActor> sensor;
  Collected<PCReport> reports;
  Collected<Frame> frames;
};

using CoreCounts = std::map<int, std::map<std::string, double>>;

CoreCounts counts_of(const PCReport& report) {
  CoreCounts counts;
  for (const auto& [core, events] : report.cores)
    for (const auto& [event, figure] : events)
      counts[core][event] = figure.value;
  return counts;
}

} // namespace

TEST_CASE_FIXTURE(ScriptedMachine, "a counter sensor answers each tick with the counts by core") {
  auto monitor = watch(Target::app("firefox"));
  auto& counters = source->counters;
  REQUIRE(counters.size() == 12);
  for (std::size_t i = 0; i < 12; ++i) {
    CHECK(counters[i].cpu == static_cast<int>(i / 6));
    CHECK(counters[i].attributes.config == i / 3 % 2 + 1);
    CHECK(counters[i].task == static_cast<int>(10 + i % 3));
    counters[i].reading = {i + 5, 2, 2};
  }

  procfs.put({.pid = 10, .comm = "firefox", .cpu = 1, .further_threads = {11, 12}});
  monitor.tick(1);
  const auto first = reports.await(1);
  CHECK(first.monitor == monitor.id());
  CHECK(first.target == Target::app("firefox"));
  CHECK(std::any_cast<int>(first.tick.data) == 1);
  CHECK(counts_of(first) == CoreCounts{{0, {{"A", 15}, {"B", 24}}}, {1, {{"A", 33}, {"B", 42}}}});
  CHECK(first.counts.at("A").value == 48);
  CHECK(first.counts.at("A").marks == Mark::none);

  procfs.put({.pid = 10, .comm = "firefox", .cpu = 2});
  counters[0].reading = {50, 4, 4};
  counters[3].reading = {53, 4, 4};
  monitor.tick(2);
  CHECK(counts_of(reports.await(2)) ==
        CoreCounts{{0, {{"A", 45}, {"B", 45}}}, {1, {{"A", 0}, {"B", 0}}}});
  CHECK(source->open_count() == 4);
  for (const auto& counter : counters)
    CHECK(counter.open == (counter.task == 10));

  procfs.remove(10);
  monitor.tick(3);
  monitor.tick(4);
  for (const std::size_t tick : {3U, 4U}) {
    const auto frame = frames.await(tick);
    CHECK(frame.rows().at(first_target_row).name == "firefox");
    CHECK(frame.at(first_target_row, Section::counter, "A").value == 0);
    CHECK(frame.at(first_target_row, Section::counter, "B").value == 0);
    CHECK(frame.at(first_target_row, Section::field, "cpu_seconds").value == 0);
  }

  monitor.stop();
  CHECK(reports.items().size() == 2);
  CHECK(source->open_count() == 0);
}

TEST_CASE_FIXTURE(ScriptedMachine, "a process sensor gives no report for the target All") {
  auto monitor = watch(Target::all());
  monitor.tick();
  monitor.stop();
  CHECK(frames.items().size() == 2);
  CHECK(reports.items().empty());
  CHECK(source->counters.empty());
}

TEST_CASE_FIXTURE(ScriptedMachine, "a task that vanishes is read once more, and may return") {
  auto monitor = watch(Target::app("firefox"));
  source->counters[0].reading = {8, 2, 2};
  procfs.remove(10);
  monitor.tick();
  CHECK(reports.await(1).cores.at(0).at("A").value == 7);

  procfs.put({.pid = 20, .comm = "firefox", .start = 500, .cpu = 30});
  monitor.tick();
  CHECK(frames.await(2).at(first_target_row, Section::field, "cpu_seconds").value == 0.3);
  // It ran before it had counters, so what they missed is unknown and not 0.
  CHECK_FALSE(reports.await(2).counts.at("A").known());

  REQUIRE(source->counters.size() == 16);
  source->counters[12].reading = {101, 2, 2};
  procfs.put({.pid = 20, .comm = "firefox", .start = 500, .cpu = 31});
  monitor.tick();
  CHECK(reports.await(3).cores.at(0).at("A").value == 100);
}

TEST_CASE_FIXTURE(ScriptedMachine, "multiplexed counts are scaled and flagged, or unknown") {
  auto monitor = watch(Target::app("firefox"));
  auto& counters = source->counters;
  // Task 10 ran for 19 units. A counted in 6 of them on core 0 and in 4 on core 1, and B in none.
  counters[0].reading = {61, 20, 7};
  counters[6].reading = {41, 20, 5};
  counters[3].reading = counters[9].reading = {1, 20, 1};
  procfs.put({.pid = 10, .comm = "firefox", .cpu = 1, .further_threads = {11, 12}});
  monitor.tick();
  const auto report = reports.await(1);
  CHECK(report.counts.at("A").value == doctest::Approx(190));
  CHECK(report.counts.at("A").marks == Mark::scaled);
  CHECK(report.cores.at(0).at("A").value == doctest::Approx(114));
  CHECK(report.cores.at(1).at("A").value == doctest::Approx(76));
  CHECK_FALSE(report.counts.at("B").known());
  const auto anomalies = monitor.stop().anomalies;
  CHECK(anomalies[static_cast<std::size_t>(Anomaly::counters_scaled)] == 2);
  CHECK(anomalies[static_cast<std::size_t>(Anomaly::counters_unscheduled)] == 2);
}

TEST_CASE_FIXTURE(ScriptedMachine, "stopping one monitor closes its counters and no other's") {
  procfs.put({.pid = 30, .comm = "bash"});
  auto stays = watch(Target::app("bash"));
  watch(Target::app("firefox")).stop();
  REQUIRE(source->counters.size() == 16);
  for (const auto& counter : source->counters)
    CHECK(counter.open == (counter.task == 30));
}
