// What a shared machine must not do: take CPUs away, step its clock and hand out capabilities.

#include <ergon/tests/app/live/live.hpp>

#include <chrono>
#include <fstream>
#include <set>

using namespace ergon;
using namespace ergon::test;

namespace {

struct InGuest {
  InGuest() {
    REQUIRE_MESSAGE(contains(content_of("/proc/cmdline"), "ergon_guest_cgroups="),
                    "these tests change the whole machine; run them with scripts/guest");
  }
};

void set_second_cpu(bool online) {
  std::ofstream{"/sys/devices/system/cpu/cpu1/online"} << online;
  REQUIRE(content_of("/sys/devices/system/cpu/online") == (online ? "0-1\n" : "0\n"));
}

void step_clock(std::chrono::seconds by) {
  timespec now{};
  ::clock_gettime(CLOCK_REALTIME, &now);
  now.tv_sec += by.count();
  REQUIRE(::clock_settime(CLOCK_REALTIME, &now) == 0);
}

void await_ticks(const Started& monitor, std::size_t more) {
  const auto lines = [&] {
    return static_cast<std::size_t>(std::ranges::count(monitor.out(), '\n'));
  };
  const auto goal = lines() + more;
  REQUIRE(eventually([&] { return lines() >= goal; }));
}

/// Moves a process to and fro. Each CPU's counter sees the arrivals there, which are half of all.
void check_both_cpus_count(const Way& way, Watching& monitor, const Program& program) {
  constexpr int laps = 100;
  Words steps{"pin", "1", "spin", "1500", "say", "here", "wait"};
  for (int lap = 0; lap < laps; ++lap)
    steps = steps + Words{"pin", "0", "pin", "1"};
  const Started workload{program(steps + Words{"say", "done", "wait"})};
  workload.await_out("here");
  await_ticks(monitor.process(), 12);
  const auto before = monitor.process().out().size();
  workload.send("x");
  workload.await_out("done");
  const auto since = monitor.stop().out.substr(before);
  for (const auto& row : Words{program.name(), "machine"}) {
    double moves = 0;
    for (const auto& tick : rows_of(since, "tick", row))
      moves += tick["counters"]["cpu-migrations"].get<double>();
    INFO(row, " on ", way.backend);
    CHECK(moves >= 1.9 * laps);
  }
}

} // namespace

TEST_CASE_FIXTURE(InGuest, "CPU time is whole while a CPU goes and comes") {
  on_each_backend([](const Way& way) {
    const Program program;
    Watching monitor{way, {program.name(), "--all", "-i", "100ms"}};
    const Started workload{
        program({"say", "here", "wait", "threads", "2", "1500", "say", "done", "wait"}), way.user};
    workload.await_out("here");
    workload.send("x");
    for (const bool online : {false, true, false, true}) {
      monitor.await_tick();
      set_second_cpu(online);
    }
    workload.await_out("done");
    const auto results = monitor.stop();
    CHECK(cpu_in(results, program.name()) == near_seconds(cpu_seconds_of(workload.pid()), 0.01));
    CHECK(summary_of(results.out, "machine")["stats"].value("restarts", 0) == 0);
  });
}

TEST_CASE_FIXTURE(InGuest, "a CPU that comes back, or comes late, is counted on") {
  for (const Way& way : {Way{"bpf"}, Way{"perf"}}) {
    for (const bool at_start : {true, false}) {
      CAPTURE(at_start);
      const Program program;
      set_second_cpu(at_start);
      Watching monitor{way, {program.name(), "--all", "-i", "100ms", "-e", "cpu-migrations"}};
      set_second_cpu(false);
      set_second_cpu(true);
      check_both_cpus_count(way, monitor, program);
    }
  }
}

TEST_CASE_FIXTURE(InGuest, "a step of the clock moves the stamps, and no interval or total") {
  using namespace std::chrono_literals;
  on_each_backend([](const Way& way) {
    const Program program;
    Watching monitor{way, {program.name(), "-i", "100ms"}};
    const Started workload{program({"spin", "1000", "say", "done", "wait"}), way.user};
    for (const auto by : {24h, -48h, 24h}) {
      step_clock(by);
      await_ticks(monitor.process(), 3);
    }
    workload.await_out("done");
    const auto results = monitor.stop();
    CHECK(cpu_in(results, program.name()) == near_seconds(cpu_seconds_of(workload.pid()), 0.01));
    std::set<std::int64_t> days;
    for (const auto& tick : rows_of(results.out, "tick", program.name())) {
      CHECK(tick["interval_ns"] < 10e9);
      days.insert(tick["time_ns"].get<std::int64_t>() / 86'400'000'000'000);
    }
    CHECK(days.size() >= 3);
  });
}

TEST_CASE_FIXTURE(InGuest, "a recording across steps of the clock reports all that it measured") {
  using namespace std::chrono_literals;
  const Scratch scratch;
  const std::string file = scratch.path() / "stepped.ergon";
  const Program program;
  Started recorder{
      ergon_with(Words{"record", "-o", file, "--threads", "-i", "100ms", "--format", "json", "--"} +
                 program({"spin", "500", "say", "one", "wait", "spin", "500", "say", "two", "wait",
                          "spin", "500"}))};
  for (const auto& [word, by] : {std::pair{"one", -24h}, {"two", 24h}}) {
    recorder.await_out(word);
    step_clock(by);
    recorder.send("x");
  }
  const auto measured = json_lines(recorder.finish().err).at(0);
  const auto ticks = json_lines(run(ergon_with({"report", file, "--format", "json"})).out).at(0);
  CHECK(ticks["cpu_seconds"].get<double>() == near_seconds(measured["cpu_seconds"], 1e-6));
  const auto threads =
      json_lines(run(ergon_with({"report", file, "--threads", "--format", "json"})).out).at(0);
  CHECK(threads["running_ns"].get<double>() / 1e9 == near_seconds(measured["cpu_seconds"], 0.1));
  CHECK(threads["joules"].get<double>() == near(measured["joules"], 0.05));
}

TEST_CASE_FIXTURE(InGuest, "file capabilities open perf to a user, and no command inherits them") {
  const Scratch scratch;
  const std::string copy = scratch.path() / "ergon";
  std::filesystem::copy_file(ergon_program(), copy);
  REQUIRE(run({"setcap", "cap_perfmon,cap_sys_admin+ep", copy}).status == 0);
  const auto outcome = run({copy, "run", "--format", "json", "-e", "page-faults", "--", "grep",
                            "CapPrm", "/proc/self/status"},
                           User::ordinary);
  INFO(outcome.err);
  const auto summary = json_lines(outcome.err).at(0);
  CHECK(summary["backend"] == "perf");
  CHECK(summary["counters"]["page-faults"] > 0);
  CHECK(outcome.out == "CapPrm:\t0000000000000000\n");
}
