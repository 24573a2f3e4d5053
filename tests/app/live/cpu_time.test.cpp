// The suite that all three back ends share: what they report against what the kernel does.

#include <ergon/tests/app/live/live.hpp>

#include <algorithm>
#include <csignal>
#include <unistd.h>

using namespace ergon;
using namespace ergon::test;

namespace {

/// Runs a program under a monitor that finds it by name, and compares with its rusage.
void check_against_rusage(const Words& steps) {
  on_each_backend([&](const Way& way) {
    const Program program;
    Watching monitor{way, {program.name()}};
    Started workload{program(steps + Words{"say", "done", "wait"}), way.user};
    workload.await_out("done");
    const auto results = monitor.stop();
    CHECK(summary_of(results.out, program.name())["backend"] == way.backend);
    CHECK(cpu_in(results, program.name()) == near_seconds(workload.finish().cpu_seconds(), 0.01));
  });
}

Json cost_of_run(const Way& way, const Words& options, const Words& steps) {
  const auto outcome = run(ergon_with(Words{"run", "--backend", way.backend, "--format", "json"} +
                                      options + Words{"--", workload_program()} + steps),
                           way.user);
  INFO(outcome.err);
  REQUIRE(json_lines(outcome.err).size() == 1);
  return json_lines(outcome.err)[0];
}

} // namespace

TEST_CASE("a long-lived program's CPU time is the kernel's within 1%") {
  check_against_rusage({"spin", "500"});
}

TEST_CASE("a threaded program's CPU time is the kernel's within 1%") {
  check_against_rusage({"threads", "8", "40", "threads", "40", "5"});
}

TEST_CASE("a forking program's CPU time is the kernel's within 1%") {
  check_against_rusage({"forks", "140", "10", "forks", "10", "100"});
}

TEST_CASE("400 runs of a 10 ms program are matched by name, within 3%") {
  if (!permitted({"bpf"}))
    return;
  const Program program;
  Watching monitor{{"bpf"}, {program.name(), "-i", "1s"}};
  const auto launcher = run({workload_program(), "launch", "400", program.path(), "10"});
  CHECK(cpu_in(monitor.stop(), program.name()) == near_seconds(std::stod(launcher.out), 0.03));
}

TEST_CASE("a program that ends between ticks, and comes back, loses nothing") {
  on_each_backend([](const Way& way) {
    const Program program;
    Watching monitor{way, {program.name(), "-i", "200ms"}};
    double truth = 0;
    for (int life = 0; life < 2; ++life) {
      Started workload{program({"say", "here", "wait", "spin", "150"}), way.user};
      workload.await_out("here");
      monitor.await_tick();
      truth += workload.finish().cpu_seconds();
    }
    // procfs learns a process's last stretch from its parent, in steps of up to 20 ms.
    CHECK(cpu_in(monitor.stop(), program.name()) ==
          near_seconds(truth, way.backend == "procfs" ? 0.15 : 0.1));
  });
}

TEST_CASE("a thread that calls exec carries its process into the new program's target") {
  on_each_backend([](const Way& way) {
    const Program before;
    const Program after;
    Watching monitor{way, {before.name(), after.name()}};
    Started workload{before({"spin", "100", "say", "one", "wait", "exec", after.path(), "say",
                             "two", "wait", "spin", "200", "say", "three", "wait"}),
                     way.user};
    for (const auto* line : {"one", "two"}) {
      workload.await_out(line);
      monitor.await_tick();
      workload.send("x");
    }
    workload.await_out("three");
    const auto results = monitor.stop();
    CHECK(cpu_in(results, before.name()) == near_seconds(workload.finish().cpu_seconds(), 0.01));
    CHECK(cpu_in(results, after.name()) == near_seconds(0.2, 0.05));
  });
}

TEST_CASE("run counts a command's descendants, orphans too, unless told not to") {
  on_each_backend([](const Way& way) {
    const Words steps{"spin", "100", "forks", "4", "50"};
    CHECK(cost_of_run(way, {}, steps)["cpu_seconds"].get<double>() == near_seconds(0.303, 0.04));
    CHECK(cost_of_run(way, {"--no-children"}, steps)["cpu_seconds"].get<double>() ==
          near_seconds(0.103, 0.06));
    const auto script = workload_program() + " orphan spin 150 say done | cat";
    const auto outcome =
        run(ergon_with({"run", "--backend", way.backend, "--format", "json", "sh", "-c", script}),
            way.user);
    CHECK(json_lines(outcome.err).at(0)["cpu_seconds"].get<double>() == near_seconds(0.157, 0.06));
  });
}

TEST_CASE("counts are true or null, never a false 0, and say if they leave out the kernel") {
  on_each_backend([](const Way& way) {
    const auto cost = cost_of_run(way, {"-e", "cs,page-faults,minor-faults:u,cpu-migrations"},
                                  {"naps", "200", "child", "faults", "20000"});
    const auto& counters = cost["counters"];
    CHECK(counters["page-faults"].get<double>() == near(20100, 0.02));
    const bool kernel_mode = !counters["cs"].is_null();
    CHECK((kernel_mode || way.user == User::ordinary || ::geteuid() != 0));
    CHECK((!kernel_mode || counters["cs"] >= 150));
    CHECK(counters["cpu-migrations"].is_null() == !kernel_mode);
    if (way.backend == "procfs") {
      CHECK(counters["minor-faults:u"].is_null());
      return;
    }
    // This one goes through a perf counter on every back end, as a hardware event would.
    const auto flags = cost["flags"]["minor-faults:u"].dump();
    CHECK(counters["minor-faults:u"].get<double>() ==
          near(20100, contains(flags, "scaled") ? 0.2 : 0.02));
    CHECK(contains(flags, "user_only"));
    CHECK(cost["flags"].contains("page-faults") == !kernel_mode);
  });
}

TEST_CASE("figures by core add up to the whole, on the core where the work was done") {
  on_each_backend([](const Way& way) {
    const auto cost = cost_of_run(way, {"--per-core", "-e", "page-faults:u"},
                                  {"exec", "/usr/bin/taskset", "-c", "0", workload_program(),
                                   "spin", "200", "faults", "5000"});
    const auto& core = cost["cores"]["0"];
    if (way.backend == "procfs") {
      CHECK(core["cpu_seconds"].is_null());
      return;
    }
    double faults = 0;
    for (const auto& each : cost["cores"])
      faults += each["counters"]["page-faults:u"].get<double>();
    CHECK(faults == near(cost["counters"]["page-faults:u"].get<double>(), 0.001));
    CHECK(core["counters"]["page-faults:u"].get<double>() >= 4500);
    CHECK(core["cpu_seconds"].get<double>() >= 0.95 * cost["cpu_seconds"].get<double>());
    // A task's counter for one CPU is enabled while the task runs on another, which is no gap.
    CHECK((way.backend == "bpf" || !contains(cost.dump(), "scaled")));
  });
}

TEST_CASE("hardware counters count, where the machine has them") {
  if (!contains(run(ergon_with({"events", "instructions"})).out, "\ninstructions "))
    return skip("this machine has no PMU");
  const auto cost = cost_of_run({"auto"}, {}, {"spin", "100"});
  CHECK(cost["counters"]["instructions"].get<double>() > 1e6);
  CHECK(cost["counters"]["cycles"].get<double>() > 1e7);
}

TEST_CASE("bytes written to storage are counted") {
  on_each_backend([](const Way& way) {
    const Scratch scratch;
    std::filesystem::permissions(scratch.path(), std::filesystem::perms::all);
    const Words steps{"child", "write", scratch.path() / "file", "8"};
    const auto truth =
        static_cast<double>(run(Words{workload_program()} + steps, way.user).used.ru_oublock) * 512;
    if (truth == 0)
      return skip("the scratch folder is not on storage");
    CHECK(cost_of_run(way, {"-e", "disk-write-bytes"}, steps)["counters"]["disk-write-bytes"]
              .get<double>() == near(truth, 0.05));
  });
}

TEST_CASE("a monitor that was stopped reports one long interval, and keeps its totals") {
  on_each_backend([](const Way& way) {
    const Program program;
    Watching monitor{way, {program.name()}};
    Started workload{program({"say", "here", "wait", "spin", "300", "say", "done", "wait"}),
                     way.user};
    workload.await_out("here");
    monitor.await_tick();
    monitor.process().signal(SIGSTOP);
    workload.send("x");
    workload.await_out("done");
    monitor.process().signal(SIGCONT);
    monitor.await_tick();
    const auto results = monitor.stop();
    auto ticks = rows_of(results.out, "tick", program.name());
    const auto longest = std::ranges::max(
        ticks, {}, [](const Json& tick) { return tick["cpu_seconds"].get<double>(); });
    CHECK(longest["watts"].get<double>() ==
          near(longest["joules"].get<double>() * 1e9 / longest["interval_ns"].get<double>(), 1e-4));
    CHECK(longest["cpu_seconds"].get<double>() > 0.2);
    CHECK(summary_of(results.out, program.name())["stats"]["ticks_merged"] >= 10);
    CHECK(cpu_in(results, program.name()) == near_seconds(workload.finish().cpu_seconds(), 0.01));
  });
}
