#include <ergon/tests/app/live/live.hpp>

#include <algorithm>
#include <csignal>
#include <set>
#include <unistd.h>

using namespace ergon;
using namespace ergon::test;

namespace {

const Words spin_and_stay{"spin", "100", "say", "done", "wait"};

std::set<std::string> keys_of(const Json& object) {
  std::set<std::string> keys;
  for (const auto& item : object.items())
    keys.insert(item.key());
  keys.erase("guest");
  keys.erase("flags");
  return keys;
}

} // namespace

TEST_CASE("awkward and long names are matched, and printed as they are") {
  const auto unique = std::to_string(::getpid());
  const Words names{"a b) (c " + unique, "two\nlines" + unique, "bad\xff\xfe" + unique,
                    "a-name-well-over-fifteen-bytes-" + unique};
  on_each_backend([&](const Way& way) {
    Watching monitor{way, names + Words{names[3] + "-not"}};
    std::vector<std::unique_ptr<Program>> programs;
    std::vector<std::unique_ptr<Started>> workloads;
    for (const auto& name : names) {
      programs.push_back(std::make_unique<Program>(name));
      workloads.push_back(std::make_unique<Started>((*programs.back())(spin_and_stay), way.user));
      workloads.back()->await_out("done");
    }
    const auto results = monitor.stop();
    for (const auto& printed : {names[0], names[1], names[3]})
      CHECK(cpu_in(results, printed) == near_seconds(0.102, 0.05));
    const auto invalid = json_lines(results.out).rbegin()[2];
    CHECK(invalid["target"].get<std::string>().starts_with("bad"));
    CHECK(invalid["cpu_seconds"].get<double>() == near_seconds(0.102, 0.05));
    CHECK(cpu_in(results, names[3] + "-not") == 0);
  });
}

TEST_CASE("a script is matched by its name, however it was started") {
  on_each_backend([](const Way& way) {
    const Scratch scratch;
    const auto name = "a-script-with-a-long-name-" + std::to_string(::getpid());
    const auto script = scratch.write(name, "#!/usr/bin/env sh\n" + workload_program() +
                                                " spin 100 say done wait\ntrue\n");
    std::filesystem::permissions(script, static_cast<std::filesystem::perms>(0755));
    Watching monitor{way, {name}};
    const Started direct{{script}, way.user};
    const Started through_shell{{"sh", "-e", script}, way.user};
    direct.await_out("done");
    through_shell.await_out("done");
    CHECK(cpu_in(monitor.stop(), name) == near_seconds(0.207, 0.06));
  });
}

TEST_CASE("a process that renames itself goes by both names, and a thread's name is not its own") {
  on_each_backend([](const Way& way) {
    const Program program;
    const auto& name = program.name();
    Watching monitor{way, {name, name + "-main", name + "-thread"}};
    const Started workload{
        program(Words{"name-thread", name + "-thread", "rename", name + "-main"} + spin_and_stay),
        way.user};
    workload.await_out("done");
    const auto results = monitor.stop();
    CHECK(cpu_in(results, name) == near_seconds(0.102, 0.05));
    CHECK(cpu_in(results, name + "-main") == near_seconds(0.102, 0.05));
    CHECK(cpu_in(results, name + "-thread") == 0);
  });
}

TEST_CASE("targets mix and overlap, and the machine's rows add up in every tick") {
  on_each_backend([](const Way& way) {
    const Program parent;
    const Program child;
    Started workload{
        parent({"say", "here", "wait", "spin", "100", "child", "exec", child.path(), "say",
                "needle-" + child.name(), "spin", "200", "say", "done", "wait"}),
        way.user};
    workload.await_out("here");
    const auto pid = std::to_string(workload.pid());
    const auto pattern = child.name() + " say needle-" + child.name();
    Watching monitor{way,
                     {parent.name(), child.name(), "--pid", pid, "--match", "^[^ ]*" + pattern,
                      "--all", "--aggregate", "sum"}};
    workload.send("x");
    workload.await_out("done");
    const auto results = monitor.stop();
    CHECK(cpu_in(results, parent.name()) == near_seconds(0.302, 0.03));
    CHECK(cpu_in(results, pid) == near_seconds(0.302, 0.03));
    CHECK(cpu_in(results, "sum") == near_seconds(0.302, 0.03));
    CHECK(cpu_in(results, child.name()) == near_seconds(0.202, 0.03));
    CHECK(cpu_in(results, "^[^ ]*" + pattern) == near_seconds(0.202, 0.03));
    const auto machine = rows_of(results.out, "tick", "machine");
    const auto other = rows_of(results.out, "tick", "other");
    const auto idle = rows_of(results.out, "tick", "idle");
    for (std::size_t tick = 0; tick < machine.size(); ++tick)
      CHECK(machine[tick]["targets_joules"].get<double>() + other.at(tick)["joules"].get<double>() +
                idle.at(tick).value("joules", 0.0) ==
            doctest::Approx(machine[tick]["joules"].get<double>()));
  });
}

TEST_CASE("--match does not find the monitor's own command line") {
  const auto pattern = "only-here-" + std::to_string(::getpid());
  const auto outcome =
      run({"sh", "-c",
           ergon_program() + " monitor --match " + pattern + " -d 50ms --format json; true"});
  CHECK(contains(outcome.err, "no command line matches"));
  CHECK(cpu_in(outcome, pattern) == 0);
}

TEST_CASE("splitting by process or application gives rows that do not overlap") {
  on_each_backend([](const Way& way) {
    const Program parent;
    const Program child;
    Started workload{parent({"say", "here", "wait", "spin", "100", "child", "exec", child.path(),
                             "spin", "200", "say", "done", "wait"}),
                     way.user};
    workload.await_out("here");
    Watching by_app{way, {parent.name(), "--by", "app"}};
    Watching by_process{way, {parent.name(), "--by", "process"}};
    workload.send("x");
    workload.await_out("done");
    const auto apps = by_app.stop();
    CHECK(cpu_in(apps, parent.name()) == near_seconds(0.101, 0.05));
    CHECK(cpu_in(apps, child.name()) == near_seconds(0.202, 0.03));
    const auto row = summary_of(by_process.stop().out, std::to_string(workload.pid()));
    CHECK(row["kind"] == "pid");
    CHECK(row["labels"]["name"] == parent.name());
    CHECK(row["cpu_seconds"].get<double>() == near_seconds(0.101, 0.05));
  });
}

TEST_CASE("a name that matches nothing says so, suggests near ones, and has true zeros") {
  const Program program;
  const Started workload{program({"say", "here", "wait"})};
  workload.await_out("here");
  const auto typed = program.name() + "x";
  const auto outcome = run(ergon_with(
      {"monitor", typed, "-i", "20ms", "-d", "60ms", "--format", "json", "-e", "page-faults"}));
  CHECK(contains(outcome.err, "waiting for one. Did you mean '" + program.name() + "'"));
  const auto tick = rows_of(outcome.out, "tick", typed).at(0);
  CHECK(tick["cpu_seconds"] == 0);
  CHECK(tick["counters"] == Json{{"page-faults", 0}});
  CHECK(tick["joules"] == 0);
  const std::set<std::string> keys{
      "type",   "time_ns", "interval_ns",  "kind",   "target",  "cpu_seconds", "counters",
      "joules", "watts",   "power_source", "values", "backend", "formula"};
  CHECK(std::ranges::includes(keys_of(tick), keys));
}

TEST_CASE("Ctrl-C and SIGTERM bring a last reading and the summary") {
  for (const int signal : {SIGINT, SIGTERM}) {
    const Program program;
    Started monitor{ergon_with({"monitor", program.name(), "-i", "1h", "--format", "json"})};
    monitor.await_err("waiting for one");
    monitor.signal(signal);
    const auto outcome = monitor.finish();
    CHECK(outcome.status == 0);
    CHECK(rows_of(outcome.out, "tick", program.name()).size() == 1);
    CHECK(summary_of(outcome.out, program.name())["ticks"] == 1);
  }
}

TEST_CASE("a closed pipe ends a monitor quietly, and a full disk with its cause") {
  const auto piped = run(
      {"sh", "-c", "(" + ergon_program() + " monitor --all -i 5ms; echo status $? >&2) | head -1"});
  CHECK(contains(piped.err, "status 0"));
  const auto full = run(ergon_with({"monitor", "--all", "-i", "5ms", "-o", "/dev/full"}));
  CHECK(full.status == 1);
  CHECK(contains(full.err, "No space left"));
}

TEST_CASE("run leaves standard output to its command, and exits as the command does") {
  const auto outcome = run(ergon_with({"run", workload_program(), "say", "--help", "exit", "7"}));
  CHECK(outcome.status == 7);
  CHECK(outcome.out == "--help\n");
  CHECK(contains(outcome.err, "CPU time"));
  CHECK(run(ergon_with({"run", "--", "sh", "-c", "kill -9 $$"})).status == 137);
  CHECK(run(ergon_with({"run", "--", "ls", "/proc/self/fd"})).out ==
        run({"ls", "/proc/self/fd"}).out);
  const auto missing = run(ergon_with({"run", "--", "/no/such/program"}));
  CHECK(missing.status == 127);
  CHECK(contains(missing.err, "cannot run '/no/such/program'"));
  CHECK_FALSE(contains(missing.err, "Summary"));

  Started told{ergon_with({"run", "--", workload_program(), "say", "here", "spin", "30000"})};
  told.await_out("here");
  told.signal(SIGTERM);
  const auto ended = told.finish();
  CHECK(ended.status == 128 + SIGTERM);
  CHECK(contains(ended.err, "Summary"));
}
