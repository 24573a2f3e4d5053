#include "scripted_power.hpp"

#include <ergon/bus/descriptor.hpp>

#include <csignal>

namespace ergon::test {

namespace {

Json experiment_in(const std::string& text) {
  const auto lines = json_lines(text);
  REQUIRE_MESSAGE(!lines.empty(), text);
  REQUIRE(lines[0]["type"] == "experiment");
  return lines[0];
}

std::string appending(const std::string& letter, const std::filesystem::path& file) {
  return fmt::format("printf {} >>{}", letter, file.string());
}

} // namespace

TEST_CASE("repeated runs keep the summary's fields, and give each run and each mean's interval") {
  for (const auto user : {User::current, User::ordinary}) {
    const auto outcome = run(ergon_with({"run", "-r", "3", "-n", "w", "--format=json", "--idle=0",
                                         workload_program(), "faults", "1000", "say", "hello"}),
                             user);
    REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
    CHECK(outcome.out == "hello\nhello\nhello\n");
    CHECK(experiment_in(outcome.err)["complete"] == true);
    const auto runs = rows_of(outcome.err, "run", "w");
    REQUIRE(runs.size() == 3);
    double total = 0;
    for (const auto& each : runs) {
      CHECK(each["counters"]["page-faults"] == doctest::Approx(1100).epsilon(0.1));
      total += each["cpu_seconds"].get<double>();
    }
    const auto summary = summary_of(outcome.err, "w");
    CHECK(summary["cpu_seconds"] == doctest::Approx(total / 3).scale(0));
    CHECK(summary["statistics"]["cpu_seconds"]["low"] < summary["cpu_seconds"]);
    CHECK(summary["statistics"]["cpu_seconds"]["high"] > summary["cpu_seconds"]);
    const auto single = summary_of(run(ergon_with({"run", "--format=json", "true"})).err, "true");
    for (const auto& field : single.items())
      CHECK_MESSAGE(
          (summary.contains(field.key()) || field.key() == "ticks" || field.key() == "flags"),
          field.key());
  }
}

TEST_CASE("warm-ups and preparations run unmeasured, and a seed repeats the interleaved order") {
  const Scratch scratch;
  const auto order_with = [&](const std::string& seed) {
    const auto log = scratch.write("log", "");
    const auto outcome =
        run(ergon_with({"compare", "-r8", "-w1", "--seed", seed, "-p", appending("-", log),
                        "--format=json", appending("a", log), appending("b", log)}) +
            without_meters(scratch));
    CHECK(experiment_in(outcome.out)["seed"] == std::stoi(seed));
    CHECK(rows_of(outcome.out, "run", appending("a", log)).size() == 8);
    return content_of(log);
  };
  const auto order = order_with("1");
  REQUIRE(order.size() == 36);
  for (std::size_t round = 0; round < 36; round += 4)
    CHECK((order.substr(round, 4) == "-a-b" || order.substr(round, 4) == "-b-a"));
  CHECK(order_with("1") == order);
  CHECK(order_with("2") != order);
}

TEST_CASE("a sweep takes either spelling, and a cool-down lies between the runs") {
  const Scratch scratch;
  for (const Words& sweep : {Words{"-L", "n=1000,2000"},
                             {"-L", "n", "1000,2000"},
                             {"-D1000", "-P", "n=1000..2000"},
                             {"-D1000", "-P", "n", "1000", "2000"}}) {
    const auto outcome =
        run(ergon_with({"compare", "-r1", "--format=json", "--cooldown=50ms", "-n", "{n}"}) +
            sweep + Words{workload_program() + " faults {n} say hidden"} + without_meters(scratch));
    CHECK(experiment_in(outcome.out)["shell"].is_null());
    CHECK(!contains(outcome.out, "hidden\n"));
    const auto few = summary_of(outcome.out, "1000");
    const auto many = summary_of(outcome.out, "2000");
    CHECK(many["parameters"] == Json{{"n", "2000"}});
    CHECK(many["counters"]["page-faults"].get<int>() - few["counters"]["page-faults"].get<int>() ==
          doctest::Approx(1000).epsilon(0.05));
    CHECK(std::abs(many["time_ns"].get<long>() - few["time_ns"].get<long>()) > 50'000'000);
  }
}

TEST_CASE("with a meter, compare measures idle power, ranks by machine_joules and learns nothing") {
  const ScriptedPower power;
  const auto outcome = run(ergon_with({"compare", "-r2", "--idle=500ms", "--format=json",
                                       "--backend=procfs", "sleep 0.4", "sleep 0.1"}) +
                           power.sysfs());
  const auto experiment = experiment_in(outcome.out);
  CHECK(experiment["ranked_by"] == "machine_joules");
  CHECK(experiment["formula"] == "share");
  CHECK(experiment["idle_watts"]["package"] == doctest::Approx(10).epsilon(0.15));
  const auto longer = summary_of(outcome.out, "sleep 0.4");
  CHECK(longer["rank"] == 2);
  CHECK(longer["machine_joules"] ==
        doctest::Approx(10 * longer["interval_ns"].get<double>() / 1e9).epsilon(0.15));
  CHECK(longer["statistics"]["machine_joules"]["ratio"] > 1.5);
}

TEST_CASE(
    "throttling, a change of supply and background load are flagged, and the governor named") {
  const Scratch tree;
  const std::string cpu = "sys/devices/system/cpu/cpu0/";
  tree.write(cpu + "cpufreq/scaling_governor", "schedutil\n");
  const auto throttles = tree.write(cpu + "thermal_throttle/core_throttle_count", "0\n");
  const auto battery = tree.write("sys/class/power_supply/BAT0/status", "Full\n");
  const auto disturbs =
      fmt::format("echo 1 >{}; echo Discharging >{}", throttles.string(), battery.string());
  // The command ends once the other process has used its CPU time, however loaded the machine is.
  const auto go = tree.path() / "go";
  const auto done = tree.path() / "done";
  const Started other{{"sh", "-c",
                       fmt::format("until [ -e {0} ]; do :; done; {1} spin 400; touch {2}",
                                   go.string(), workload_program(), done.string())}};
  const auto waits =
      fmt::format("touch {}; until [ -e {} ]; do sleep 0.05; done", go.string(), done.string());
  const auto outcome =
      run(ergon_with({"compare", "-r2", "-n", "disturbs", "-n", "waits", disturbs, waits}) +
          without_meters(tree));
  INFO(outcome.out, outcome.err);
  CHECK(contains(outcome.out, "governor schedutil, on mains"));
  CHECK(contains(outcome.out, "Warning: 'disturbs' ran on a throttled CPU in 1 of 2 runs"));
  CHECK(contains(outcome.out, "Warning: the power supply changed"));
  if (std::thread::hardware_concurrency() <= 16)
    CHECK(contains(outcome.out, "Warning: background load"));
  CHECK(contains(outcome.out, "without a meter there is no energy ratio"));
}

TEST_CASE("a failing command ends an experiment with its status, unless failures are ignored") {
  const Scratch scratch;
  const auto compare = [&](const Words& arguments) {
    return run(ergon_with({"compare", "-r3"}) + arguments + without_meters(scratch));
  };
  const auto stopped = compare({"true", "exit 7"});
  CHECK(stopped.status == 7);
  CHECK(contains(stopped.err, "'exit 7' failed with status 7"));
  const auto ignored = compare({"--ignore-failure", "true", "exit 7"});
  CHECK(ignored.status == 0);
  CHECK(contains(ignored.out, "'exit 7' failed in 3 of 3 runs"));
  CHECK(compare({"--ignore-failure", "-p", "exit 9", "true", "true"}).status == 9);
  CHECK(compare({"true", "/no/such/program"}).status == 127);
}

TEST_CASE("an interrupted experiment reports the runs that it finished") {
  const Scratch scratch;
  const auto script =
      fmt::format("echo >>{0}; if [ $(wc -l <{0}) = 3 ]; then echo stuck; exec sleep 60; fi",
                  (scratch.path() / "log").string());
  Started running{ergon_with({"run", "-r5", "-n", "s", "--format=json"}) + without_meters(scratch) +
                  Words{"sh", "-c", script}};
  running.await_out("stuck");
  running.signal(SIGINT);
  const auto outcome = running.finish();
  CHECK(outcome.status == 130);
  CHECK(experiment_in(outcome.err)["complete"] == false);
  CHECK(summary_of(outcome.err, "s")["runs"] == 2);
}

TEST_CASE("--fail-above gates single and repeated runs, and never passes what it cannot see") {
  const Scratch scratch;
  for (const Words& repeats : {Words{}, Words{"-r2"}}) {
    const auto status_with = [&](const Words& gates) {
      return run(ergon_with({"run", "-e", "page-faults,cycles"}) + repeats + gates +
                 without_meters(scratch) + Words{workload_program(), "faults", "1000"})
          .status;
    };
    CHECK(status_with({"--fail-above=joules=50", "--fail-above=page-faults=5000"}) == 0);
    CHECK(status_with({"--fail-above=joules=50", "--fail-above=page-faults=500"}) == 1);
    CHECK(status_with({"--fail-above=cycles=1e15"}) == 1);
    CHECK(status_with({"--fail-above=machine_joules=50"}) == 2);
  }
}

TEST_CASE("an experiment that cannot work is refused before any command runs") {
  const Scratch scratch;
  const std::string kept = scratch.write("kept", "kept");
  const auto spoil = appending("x", kept);
  const auto refuses = [&](const Words& arguments, std::string_view cause) {
    const auto outcome = run(ergon_with(arguments));
    CHECK_MESSAGE(contains(outcome.err, cause), outcome.err);
    CHECK(outcome.status == 2);
  };
  refuses({"compare", spoil}, "two commands or more");
  refuses({"compare", spoil, " "}, "a command is empty");
  refuses({"compare", "-r0", spoil, spoil}, "--runs takes a whole number from 1");
  refuses({"compare", "-L", "n=1,2", spoil}, "write {n}");
  refuses({"compare", "-P", "n=1-4", spoil}, "as in threads=1..8");
  refuses({"compare", "-p", "a", "-p", "b", spoil, spoil, spoil}, "once for each command");
  refuses({"compare", "--format=hwpc", spoil, spoil}, "--format");
  refuses({"compare", "--formula=learned", spoil, spoil}, "--model");
  refuses({"compare", "-o", kept, spoil, spoil}, "--force");
  refuses({"run", "--fail-above=joules", "sh", "-c", spoil}, "as in joules=50");
  refuses({"run", "-w1", "sh", "-c", spoil}, "-r N");
  refuses({"run", "-r2", "--by=app", "sh", "-c", spoil}, "for a single run");
  CHECK(content_of(kept) == "kept");
}

TEST_CASE("the progress bar appears on a terminal alone, and is gone before the results") {
  const Scratch scratch;
  const auto command = ergon_with({"run", "-r2"}) + without_meters(scratch) + Words{"echo", "hi"};
  CHECK(!contains(run(command).err, "\r"));
  const Descriptor terminal{::posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC)};
  REQUIRE(::unlockpt(terminal.number()) == 0);
  const std::string far_end = ::ptsname(terminal.number());
  Started running{Words{"/usr/bin/env", "TERM=xterm"} + command, User::current,
                  [&] { ::dup2(::open(far_end.c_str(), O_WRONLY | O_NOCTTY), STDERR_FILENO); }};
  CHECK(running.finish().out == "hi\nhi\n");
  std::string shown;
  for (char letter = 0; ::read(terminal.number(), &letter, 1) == 1;)
    shown += letter;
  CHECK(contains(shown, "]   0%  echo hi"));
  CHECK(contains(shown, "\r\x1b[KMachine: "));
}

} // namespace ergon::test
