#include <ergon/tests/app/live/live.hpp>

#include <unistd.h>

using namespace ergon;
using namespace ergon::test;

namespace {

/// Runs a script as the first process of new PID and mount namespaces, with their own /proc.
Outcome in_pid_namespace(const std::string& script) {
  return run({"unshare", "--pid", "--fork", "--kill-child", "--mount-proc", "sh", "-ec", script});
}

} // namespace

TEST_CASE("another user's process has its CPU time, and null for counters that are closed") {
  if (!as_root_or_skip("another user's process") || !permitted({"perf", User::ordinary}))
    return;
  const Program program;
  Started workload{
      program({"say", "here", "wait", "spin", "100", "faults", "1000", "say", "done", "wait"})};
  workload.await_out("here");
  Watching monitor{{"perf", User::ordinary}, {program.name(), "-e", "page-faults,disk-read-bytes"}};
  workload.send("x");
  workload.await_out("done");
  const auto results = monitor.stop();
  const auto summary = summary_of(results.out, program.name());
  CHECK(summary["cpu_seconds"].get<double>() >= 0.1);
  CHECK(summary["counters"]["page-faults"].is_null());
  CHECK(summary["counters"]["disk-read-bytes"].is_null());
  CHECK(summary["stats"]["counter_opens_failed"] == 1);
  CHECK(contains(results.err, "not permitted"));
}

TEST_CASE("a process that /proc hides is unknown, and not 0") {
  if (!as_root_or_skip("a /proc of our own"))
    return;
  const auto outcome = in_pid_namespace(
      "mount -o remount,hidepid=2 /proc; setpriv --reuid 65534 --regid 65534 --clear-groups " +
      ergon_program() + " monitor sh -d 50ms --format json; true");
  CHECK(summary_of(outcome.out, "sh")["cpu_seconds"].is_null());
  CHECK(contains(outcome.err, "hides other users' processes"));
}

TEST_CASE("a back end that is not permitted is refused with the remedy, and auto passes it by") {
  const auto refused = run(ergon_with({"run", "--backend", "bpf", "true"}), User::ordinary);
  CHECK(refused.status == 1);
  CHECK(contains(refused.err, "run with sudo"));
  const auto chosen = run(ergon_with({"run", "--format", "json", "true"}), User::ordinary);
  CHECK(json_lines(chosen.err).at(0)["backend"] ==
        (permitted({"perf", User::ordinary}) ? "perf" : "procfs"));
  const auto doctor = run(ergon_with({"doctor"}), User::ordinary);
  CHECK(contains(doctor.out, "no  bpf back end"));
  CHECK(contains(doctor.out, "fix: sudo"));
  CHECK(contains(doctor.out, "ok  procfs back end"));
}

TEST_CASE("the soft limit on descriptors is raised, and the hard one is named") {
  const Way way{"perf", User::ordinary};
  if (!permitted(way))
    return;
  for (const rlim_t hard : {1024U, 100U}) {
    const Program program;
    Started workload{program({"crowd", "1", "200", "9000", "9000", "say", "here", "wait", "faults",
                              "1000", "say", "done", "wait"}),
                     way.user};
    workload.await_out("here");
    Watching monitor{way, {program.name(), "-e", "page-faults"}, [hard] {
                       const rlimit limit{64, hard};
                       ::setrlimit(RLIMIT_NOFILE, &limit);
                     }};
    workload.send("x");
    workload.await_out("done");
    const auto results = monitor.stop();
    const auto summary = summary_of(results.out, program.name());
    CHECK(summary["cpu_seconds"] > 0);
    CHECK(contains(results.err, "hard limit of 100; raise it with `ulimit") == (hard == 100));
    CHECK((hard == 100 ? summary["counters"]["page-faults"].is_null()
                       : summary["counters"]["page-faults"] >= 1000));
  }
}

TEST_CASE("in a PID namespace, pids are the ones seen there, and a reused one is told apart") {
  if (!as_root_or_skip("a PID namespace"))
    return;
  for (const std::string backend : {"bpf", "perf", "procfs"}) {
    CAPTURE(backend);
    if (!permitted({backend}))
      continue;
    const Program first;
    const Program second;
    const Scratch scratch;
    const auto outcome = in_pid_namespace(
        "cd " + scratch.path().string() +
        "; mkfifo go next; exec 3<>go 4<>next\n"
        "await() { until grep -qs \"$1\" \"$2\"; do sleep 0.01; done; }\n"
        "echo 499 > /proc/sys/kernel/ns_last_pid\n" +
        first.path() +
        " say here wait spin 100 say done wait <go >log &\n"
        "await here log\n" +
        ergon_program() + " monitor -i 10ms --format json -o out --backend " + backend +
        " --pid 500 " + second.name() +
        " &\n"
        "monitor=$!; await tick out; echo >&3; await done log\n"
        "seen=$(wc -l <out); until [ $(wc -l <out) -gt $((seen + 4)) ]; do sleep 0.01; done\n"
        "echo >&3; wait 500; echo 499 > /proc/sys/kernel/ns_last_pid\n" +
        second.path() +
        " spin 200 say again wait <next >log &\n"
        "[ $! = 500 ]; await again log; kill -INT $monitor; wait $monitor; cat out");
    INFO(outcome.err);
    CHECK(cpu_in(outcome, "500") == near_seconds(0.1, 0.3));
    CHECK(cpu_in(outcome, second.name()) == near_seconds(0.202, 0.03));
  }
}

TEST_CASE("native events are encoded by libpfm4, and generic ones work on a CPU it does not know") {
  const auto listed = [](const std::string& pmu, const std::string& name) {
    return run(Words{"env", "LIBPFM_FORCE_PMU=" + pmu} + ergon_with({"events", "--all", name})).out;
  };
  CHECK(contains(listed("skl", "LONGEST_LAT_CACHE:MISS"), " 4:0x412e "));
  CHECK(contains(listed("skl", "CPU_CLK_THREAD_UNHALTED:REF_P"), " 4:0x13c "));
  const auto outcome =
      run(Words{"env", "LIBPFM_FORCE_PMU=perf"} + ergon_with({"run", "-e", "cycles,cs", "true"}));
  CHECK(outcome.status == 0);
}
