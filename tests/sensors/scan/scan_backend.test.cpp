#include <ergon/sensors/scan/scan_backend.hpp>

#include <ergon/sensors/counting/counter_sensor.hpp>
#include <ergon/sensors/scan/machine_sensor.hpp>
#include <ergon/tests/support/fake_procfs.hpp>
#include <ergon/tests/support/property.hpp>
#include <ergon/tests/support/scripted_counters.hpp>
#include <ergon/tests/support/support.hpp>

#include <algorithm>

using namespace ergon;
using namespace ergon::test;

namespace {

/// The procfs back end and the machine sensor on a /proc of our own, with times in hundredths.
struct ScannedProcfs {
  ScannedProcfs() {
    procfs.put({.pid = 1, .comm = "init", .parent = 0, .start = 1});
    procfs.put_times(0, 0, 0);
  }

  void watch(const Selection& selection, const char* backend = "procfs") {
    counters.emplace(setup, backend).start(1, selection, heard);
    machine.emplace(setup).start(1, selection, heard);
    tick(Phase::baseline);
  }

  std::map<std::string, long> tick(Phase phase = Phase::regular) {
    frame = {};
    frame.tick.phase = phase;
    for (Sensor* sensor : std::initializer_list<Sensor*>{&*counters, &*machine}) {
      sensor->read(frame.tick, heard);
      sensor->fill(1, frame, heard);
    }
    std::map<std::string, long> hundredths;
    for (std::size_t row = 0; row < frame.rows().size(); ++row)
      hundredths[frame.rows()[row].name] = std::lround(cpu(row).value * 100);
    return hundredths;
  }

  [[nodiscard]] Figure cpu(std::size_t row) const {
    return frame.at(row, Section::field, "cpu_seconds");
  }

  FakeProcfs procfs;
  CountingSetup setup{{procfs.path()}, {{{0, 0}}, 1}};
  std::optional<CounterSensor> counters;
  std::optional<MachineSensor> machine;
  Heard heard;
  Frame frame;
};

} // namespace

TEST_CASE_FIXTURE(ScannedProcfs, "a reused pid is another process") {
  procfs.put({.pid = 10, .comm = "app", .cpu = 500});
  watch({{Target::app("app"), Target::process(10)}});
  procfs.put({.pid = 10, .comm = "other", .start = 200, .cpu = 900});
  auto used = tick();
  CHECK(used["app"] == 0);
  CHECK(used["10"] == 0);
  procfs.put({.pid = 10, .comm = "app", .start = 300, .cpu = 7});
  used = tick();
  CHECK(used["app"] == 7);
  CHECK(used["10"] == 0);
}

TEST_CASE_FIXTURE(ScannedProcfs, "overlapping targets each get a process, and their union once") {
  procfs.put({.pid = 10, .comm = "shell"});
  watch({{Target::app("shell"), Target::app("make")}});
  procfs.put({.pid = 10, .comm = "shell", .cpu = 1});
  procfs.put({.pid = 11, .comm = "make", .parent = 10, .start = 200, .cpu = 2, .reaped_cpu = 4});
  auto used = tick();
  CHECK(used["shell"] == 7);
  CHECK(used["make"] == 6);
  CHECK(used["targets"] == 7);
}

TEST_CASE_FIXTURE(ScannedProcfs, "a parent that never waits does not eat later children's time") {
  procfs.put({.pid = 10, .comm = "app"});
  procfs.put({.pid = 11, .comm = "child", .parent = 10, .start = 200, .cpu = 5000});
  watch({{Target::app("app")}});
  procfs.remove(11);
  for (int quiet = 0; quiet < 4; ++quiet)
    CHECK(tick()["app"] == 0);
  procfs.put({.pid = 10, .comm = "app", .reaped_cpu = 100});
  CHECK(tick()["app"] == 98);
}

TEST_CASE_FIXTURE(ScannedProcfs, "time that perf counters did not see is not lost at the end") {
  struct SlowToOpen : ScriptedCounters {
    std::function<void()> meanwhile;
    bool readable = true;
    bool read(int leader, std::span<CounterReading> readings) override {
      return readable && ScriptedCounters::read(leader, readings);
    }
    int open(const perf_event_attr& attributes, int task, int cpu, int leader) override {
      if (task == 10)
        meanwhile();
      return ScriptedCounters::open(attributes, task, cpu, leader);
    }
  };
  const auto source = std::make_shared<SlowToOpen>();
  source->meanwhile = [&] { procfs.put({.pid = 10, .comm = "app", .cpu = 3}); };
  setup.source = source;
  setup.events = {hardware_event("A", 1)};
  watch({{Target::app("app")}}, "perf");
  procfs.put({.pid = 10, .comm = "app"});
  tick();
  const auto counter = [&]() -> auto& {
    return *std::ranges::find(source->counters, 10, &ScriptedCounters::Counter::task);
  };
  long used = 0;
  SUBCASE("it ends before the next tick") {}
  SUBCASE("it lives through a tick") {
    procfs.put({.pid = 10, .comm = "app", .cpu = 14});
    counter().reading = {1, 100'000'000, 100'000'000};
    used = tick()["app"] - 1; // A further hundredth that only /proc saw.
  }
  SUBCASE("a read fails, as it does while a child is born") {
    procfs.put({.pid = 10, .comm = "app", .cpu = 14});
    source->readable = false;
    used = tick()["app"];
    source->readable = true;
  }
  procfs.remove(10);
  counter().reading = {1, 200'000'000, 200'000'000};
  CHECK(used + tick()["app"] == 23);
}

TEST_CASE_FIXTURE(ScannedProcfs, "the machine's CPU time leaves out stolen time, and adds up") {
  procfs.put({.pid = 10, .comm = "app"});
  watch({.targets = {Target::app("app")}, .machine = true});
  procfs.put({.pid = 10, .comm = "app", .cpu = 31});
  procfs.put_times(30, 20, 50);
  auto used = tick();
  CHECK(used["machine"] == 31);
  CHECK(used["other"] == 0);
  procfs.put_times(70, 80, 50);
  used = tick();
  CHECK(used["machine"] == 39);
  CHECK(used["other"] == 39);
}

TEST_CASE_FIXTURE(ScannedProcfs, "what a sensor knows by process, as GPU use, goes to its rows") {
  procfs.put({.pid = 10, .comm = "shell"});
  procfs.put({.pid = 11, .comm = "train", .parent = 10, .start = 200});
  procfs.put({.pid = 12, .comm = "game"});
  watch({{Target::app("shell"), Target::app("train"), Target::app("absent")}});
  const auto use =
      make_column({.section = Section::reading, .name = "gpu0_use", .by_process = true});
  frame = {};
  frame.add(use)[machine_row] = {7};
  frame.process_amounts = {{use, 10, 1}, {use, 11, 2}, {use, 12, 4}};
  counters->fill(1, frame, heard);
  std::vector<double> by_row;
  for (const auto figure : frame.find(Section::reading, "gpu0_use"))
    by_row.push_back(figure.value);
  CHECK(by_row == std::vector<double>{7, 3, 4, 0, 3, 2, 0});
}

TEST_CASE("whatever descendants start, run and end between ticks, their total is exact") {
  check_property([](const std::vector<std::array<std::uint8_t, 3>>& steps) {
    ScannedProcfs machine;
    std::map<int, FakeProcess> alive{{10, {.pid = 10, .comm = "app"}}};
    machine.procfs.put(alive[10]);
    machine.watch({{Target::app("app")}});
    long used = 0;
    long reported = 0;
    int last_pid = 10;
    for (const auto& [action, which, amount] :
         std::span{steps}.first(std::min(steps.size(), 24UL))) {
      auto& process = std::next(alive.begin(), static_cast<long>(which % alive.size()))->second;
      const bool leaf = std::ranges::none_of(
          alive, [&](const auto& other) { return other.second.parent == process.pid; });
      process.cpu += amount;
      used += amount;
      machine.procfs.put(process);
      if (action % 3 == 0) {
        ++last_pid;
        machine.procfs.put(alive[last_pid] = {last_pid, "child", process.pid, 100 + last_pid});
      } else if (action % 3 == 1 && leaf && process.pid != 10) {
        alive[process.parent].reaped_cpu += process.cpu + process.reaped_cpu;
        machine.procfs.put(alive[process.parent]);
        machine.procfs.remove(process.pid);
        alive.erase(int{process.pid});
      } else {
        reported += machine.tick()["app"];
      }
    }
    RC_ASSERT(reported + machine.tick()["app"] == used);
  });
}
