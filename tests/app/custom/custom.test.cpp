#include <ergon/tests/support/results.hpp>

#include <csignal>
#include <sys/statvfs.h>
#include <unistd.h>

using namespace ergon::test;

namespace {

std::string built_plugin(const std::string& folder, const std::string& name) {
  return binary_dir() / folder / ("lib" + name + ".so");
}

Words with_fault(const std::string& fault, const Words& arguments) {
  return Words{"/usr/bin/env", "FAULT=" + fault} + ergon_with(arguments) +
         Words{"--plugin", built_plugin("tests/app/custom/plugins", "faulty_plugin")};
}

/// Two ticks of a second. The ratio of the totals, 1, is not the mean of the ratios.
struct TwoTicks {
  Scratch scratch;
  std::string file = scratch.write(
      "ticks.jsonl",
      R"({"type":"tick","time_ns":1000000000,"interval_ns":1000000000,"kind":"app","target":"db",)"
      R"("cpu_seconds":0.5,"counters":{"instructions":300,"cycles":100,"page-faults":500000}})"
      "\n"
      R"({"type":"tick","time_ns":2000000000,"interval_ns":1000000000,"kind":"app","target":"db",)"
      R"("cpu_seconds":0.25,"counters":{"instructions":100,"cycles":300,"page-faults":0}})"
      "\n");

  [[nodiscard]] Outcome replay(const Words& options) const {
    return run(ergon_with(Words{"replay", file, "--format", "json"} + options));
  }
};

void check_refused(const Outcome& outcome, int status, const std::string& message) {
  INFO(outcome.err);
  CHECK(outcome.status == status);
  CHECK(contains(outcome.err, message));
  CHECK(outcome.out.empty());
}

} // namespace

TEST_CASE_FIXTURE(TwoTicks, "custom: an expression is in every format, and on the totals") {
  const Words ipc{"--expression", "ipc=instructions/cycles"};
  const auto out = replay(ipc + Words{"--aggregate", "sum"}).out;
  CHECK(rows_of(out, "tick", "db").at(0)["values"]["ipc"] == 3);
  CHECK(summary_of(out, "db")["values"]["ipc"] == 1);
  CHECK(summary_of(out, "sum")["values"]["ipc"] == 1);
  CHECK(contains(replay(ipc + Words{"--format", "csv"}).out, "values.ipc"));
  CHECK(contains(replay(ipc + Words{"--format", "table"}).out, "ipc"));
}

TEST_CASE_FIXTURE(TwoTicks, "custom: an expression may use the watts that the output shows") {
  const auto out = replay({"--expression", "mine=8*cpu_seconds", "--formula", "mine",
                           "--expression", "per_watt=cycles/watts-1"})
                       .out;
  CHECK(rows_of(out, "tick", "db").at(0)["values"]["per_watt"] == 24);
  CHECK(summary_of(out, "db")["values"]["per_watt"] == doctest::Approx(400.0 / 3 - 1));
}

TEST_CASE_FIXTURE(TwoTicks, "custom: an expression says which field it lacks") {
  const auto outcome =
      replay({"--expression", "cost=kwh*0.3", "--expression", "busy=cpu_seconds/seconds"});
  CHECK(summary_of(outcome.out, "db")["values"]["cost"] == nullptr);
  CHECK(contains(outcome.err, "the expression cost is unknown without kwh"));
  CHECK(!contains(outcome.err, "busy"));
}

TEST_CASE("custom: a recording keeps values, and its report totals each as the monitor did") {
  const Scratch scratch;
  const std::string file = scratch.path() / "run.ergon";
  const Words custom{"--expression", "rate[1/s]=page-faults/seconds",
                     "--expression", "half=rate/2",
                     "--plugin",     built_plugin("examples/plugin", "example_plugin")};
  const auto recorded =
      run(ergon_with(Words{"record", "-o", file, "-i", "10ms", "--format", "json"} + custom) +
          Words{"--", "sleep", "0.1"});
  const auto live = summary_of(recorded.err, "sleep 0.1");
  CHECK(live["ticks"] > 1);
  const auto report = run(ergon_with({"report", file, "--format", "json"}));
  const auto values = summary_of(report.out, "sleep 0.1")["values"];
  CHECK(values["rate"] == live["values"]["rate"]);
  CHECK(values["half"] == doctest::Approx(0.5e9 * live["counters"]["page-faults"].get<double>() /
                                          live["interval_ns"].get<double>()));
  CHECK(values.contains("paging_joules"));
  CHECK(contains(run(ergon_with({"query", file, "SELECT * FROM ticks"})).out, "half"));
}

TEST_CASE("custom: the events that an expression names are counted") {
  const auto outcome = run(ergon_with({"run", "--format", "json", "-e", "page-faults",
                                       "--expression", "twice=minor-faults*2", "true"}));
  const auto summary = summary_of(outcome.err, "true");
  CHECK(summary["counters"]["minor-faults"] > 0);
  CHECK(summary["values"]["twice"] == 2 * summary["counters"]["minor-faults"].get<int>());
}

TEST_CASE("custom: an expression leaves a command its CPUs under OMP_PROC_BIND") {
  const Words cpus{"grep", "Cpus_allowed_list", "/proc/self/status"};
  const Words bound{"/usr/bin/env", "OMP_PROC_BIND=true"};
  CHECK(run(bound + ergon_with({"run", "--expression", "one=1"}) + cpus).out ==
        run(bound + cpus).out);
}

TEST_CASE_FIXTURE(TwoTicks, "custom: a malformed expression is refused with its cause") {
  check_refused(replay({"--expression", "x=cycles/instructons"}), 2,
                "at character 10: 'instructons' is no event, field or value; did you mean "
                "'instructions'?");
  check_refused(replay({"--expression", "x=cycles*"}), 2, "ends where a value should follow");
  check_refused(replay({"--expression", "a=b", "--expression", "b=a"}), 2, "a needs b needs a");
  check_refused(replay({"--expression", "mine=1", "--formula", "mien"}), 2, "mine");
}

TEST_CASE_FIXTURE(TwoTicks, "custom: a plugin's formula gives the joules, to its own format") {
  const Words paging{"--plugin", built_plugin("examples/plugin", "example_plugin"), "--formula",
                     "paging"};
  const auto summary = summary_of(replay(paging + Words{"--carbon-intensity", "360"}).out, "db");
  CHECK(summary["joules"] == 10);
  CHECK(summary["power_source"] == "estimated");
  CHECK(summary["co2e_grams"].get<double>() == doctest::Approx(0.001).scale(0));
  CHECK(summary["values"]["load"].is_null());
  CHECK(replay(paging + Words{"--format", "brief"}).out == "10.000000 J\n");

  const auto live = summary_of(
      run(ergon_with(Words{"run", "--format", "json"} + paging + Words{"true"})).err, "true");
  CHECK(live["joules"].get<double>() ==
        doctest::Approx(12 * live["cpu_seconds"].get<double>() +
                        2e-6 * live["counters"]["page-faults"].get<double>()));
  CHECK(live["values"]["load"].is_number());
}

TEST_CASE_FIXTURE(TwoTicks, "custom: a plugin's CAF actor consumes custom joules") {
  const auto outcome =
      replay({"--plugin", built_plugin("examples/formula_actor", "example_formula_actor"),
              "--expression", "mine=5*seconds+8*cpu_seconds", "--formula", "mine"});
  CHECK(rows_of(outcome.out, "tick", "db").at(1)["values"]["peak_watts"] == 4);
  CHECK(summary_of(outcome.out, "db")["joules"] == 6);
  CHECK(summary_of(outcome.out, "idle")["joules"] == 10);
}

TEST_CASE_FIXTURE(TwoTicks, "custom: a file that is no usable plugin is refused with the cause") {
  const auto refused = [&](const std::string& plugin, const std::string& message) {
    check_refused(replay({"--plugin", plugin}), 2, message);
  };
  const auto outdated = built_plugin("tests/app/custom/plugins", "outdated_plugin");
  refused(scratch.path() / "absent.so", "absent.so: No such file or directory");
  refused(file, "is not a shared library");
  refused(scratch.path(), "is not a shared library");
  refused(workload_program(), "is not an Ergon plugin");
  refused(outdated, "was built for version 0 of the plugin interface");
  refused(scratch.write("cut.so", content_of(outdated).substr(0, 5000)), "is cut short");
  check_refused(run(with_fault("refuses", {"replay", file})), 1,
                "failed to start: no licence file");
}

TEST_CASE_FIXTURE(TwoTicks, "custom: a setuid binary loads no plugin") {
  if (!as_root_or_skip("making a setuid file"))
    return;
  struct statvfs mount{};
  if (::statvfs(scratch.path().c_str(), &mount) != 0 || (mount.f_flag & ST_NOSUID) != 0) {
    skip("the scratch folder is mounted nosuid");
    return;
  }
  const auto copy = scratch.path() / "ergon";
  std::filesystem::copy_file(ergon_program(), copy);
  constexpr uid_t nobody = 65534;
  REQUIRE(::chown(copy.c_str(), nobody, nobody) == 0);
  std::filesystem::permissions(copy, std::filesystem::perms{04500});
  check_refused(
      run({copy, "replay", file, "--plugin", built_plugin("examples/plugin", "example_plugin")}), 2,
      "has file capabilities or is setuid");
}

TEST_CASE_FIXTURE(TwoTicks, "custom: a plugin's exceptions cross into Ergon") {
  const Words replaying{"replay", file, "--format", "json", "--expression", "n=cycles"};
  const auto thrown = run(with_fault("throws", replaying));
  CHECK(thrown.status == 0);
  CHECK(contains(thrown.err, "the formula faulty failed and is restarted: out of range"));
  CHECK(summary_of(thrown.out, "db")["values"] == Json{{"faulty", nullptr}, {"n", 400}});
  const auto fatal = run(with_fault("is fatal", replaying));
  CHECK(fatal.status == 1);
  CHECK(contains(fatal.err, "the device is gone"));
}

TEST_CASE_FIXTURE(TwoTicks, "custom: Ctrl-C prints the summary though a formula hangs") {
  const auto pid = std::to_string(::getpid());
  Started live{with_fault("hangs", {"monitor", "--pid", pid, "-i", "20ms", "--format", "json"})};
  Started replaying{with_fault("hangs", {"replay", file, "--format", "json"})};
  live.await_out(R"("type":"tick")");
  for (const auto* started : {&live, &replaying}) {
    started->await_err("hanging");
    started->signal(SIGINT);
  }
  for (const auto& [started, target] : {std::pair{&live, pid}, {&replaying, "db"}}) {
    const auto outcome = started->finish();
    CHECK(outcome.status == 0);
    CHECK(contains(outcome.err, "the formula faulty does not answer"));
    CHECK(summary_of(outcome.out, target)["values"]["faulty"].is_null());
  }
}

TEST_CASE_FIXTURE(TwoTicks, "custom: --self-profile counts each actor's messages") {
  const auto err = replay({"--expression", "n=cycles", "--self-profile"}).err;
  const std::string name = "\nthe expression n ";
  REQUIRE(contains(err, name));
  // Two ticks, and the frame that ends the replay.
  CHECK(std::stoi(err.substr(err.find(name) + name.size())) == 3);
  CHECK_FALSE(contains(replay({}).err, "wake-ups"));
}
