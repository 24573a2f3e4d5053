#include <ergon/tests/support/results.hpp>

#include <csignal>
#include <fmt/format.h>

namespace ergon::test {

namespace {

/// A folder that anyone may write a recording in.
struct RecordingPlace {
  Scratch folder;
  std::string file = folder.path() / "run.ergon";

  RecordingPlace() { permissions(folder.path(), std::filesystem::perms::all); }

  [[nodiscard]] Words record(const Words& words) const {
    return ergon_with(Words{"record", "-o", file} + words);
  }

  /// Returns a query's rows, or the error if it fails.
  [[nodiscard]] std::string rows(const std::string& sql, User user = User::current) const {
    const auto query = run(ergon_with({"query", file, sql}), user);
    return query.status == 0 ? query.out.substr(query.out.find('\n') + 1) : query.err;
  }

  [[nodiscard]] std::ptrdiff_t files() const {
    return std::distance(std::filesystem::directory_iterator{folder.path()}, {});
  }
};

constexpr std::string_view small_trace =
    "# tracer: nop\n"
    "  <idle>-0  [000] d... 10.000000: sched_switch: prev_comm=swapper prev_pid=0 prev_prio=120 "
    "prev_state=R ==> next_comm=app next_pid=7 next_prio=120\n"
    "     app-7  [000] d... 10.001000: sched_switch: prev_comm=app prev_pid=7 prev_prio=120 "
    "prev_state=S ==> next_comm=swapper next_pid=0 next_prio=120\n"
    "  <idle>-0  [000] d... 10.003000: sched_waking: comm=app pid=7 prio=120 target_cpu=000\n"
    "  <idle>-0  [000] d... 10.003500: sched_switch: prev_comm=swapper prev_pid=0 prev_prio=120 "
    "prev_state=R ==> next_comm=app next_pid=7 next_prio=120\n";

std::function<void()> limit_files_to(rlim_t bytes) {
  return [bytes] {
    const rlimit limit{bytes, bytes};
    ::setrlimit(RLIMIT_FSIZE, &limit);
  };
}

} // namespace

TEST_CASE("report, query and replay give the figures that record measured") {
  for (const auto user : {User::current, User::ordinary}) {
    const RecordingPlace place;
    const auto meter = place.folder.write("watts", "40\n").native();
    const Words power{"--carbon-intensity", "300", "--format", "json", "--aggregate", "max"};
    const auto recorded =
        run(place.record(power + Words{"-i", "20ms", "-a", "--meter", "package=file:" + meter, "--",
                                       workload_program(), "spin", "150", "exit", "3"}),
            user);
    REQUIRE_MESSAGE(recorded.status == 3, recorded.err);
    CHECK(place.files() == 2);
    const auto report = run(ergon_with({"report", place.file, "--format", "json"}), user);
    REQUIRE(json_lines(recorded.err).size() == 5);
    CHECK(json_lines(report.out) == json_lines(recorded.err));
    CHECK(std::stod(place.rows("SELECT sum(joules) FROM ticks WHERE kind = 'machine'")) ==
          doctest::Approx(summary_of(report.out, "machine")["joules"].get<double>()));

    const auto ticks = run(ergon_with({"report", place.file, "--ticks", "--format", "json"}));
    auto expected = json_lines(ticks.out);
    auto replayed = json_lines(run(ergon_with(Words{"replay", place.file} + power)).out);
    for (auto* lines : {&expected, &replayed})
      for (auto& line : *lines) {
        line.erase("backend");
        line.erase("stats");
      }
    CHECK(replayed == expected);

    const auto other =
        run(ergon_with({"replay", place.file, "--formula", "tdp", "--format", "json"}));
    CHECK(summary_of(other.out, "machine")["power_source"] == "estimated");
  }
}

// The kept files are never written anew: a new version of the format adds its own.
TEST_CASE("the kept recordings of format version 1 give the figures that were recorded") {
  const RecordingPlace place;
  const auto kept = source_dir() / "tests/app/recordings";
  place.folder.write("run.ergon", content_of(kept / "version-1.ergon"));
  CHECK(place.rows("PRAGMA user_version") == "1\n");
  CHECK(place.rows("SELECT count(*), round(sum(joules), 6) FROM ticks") == "3,0.033657\n");
  CHECK(place.rows("SELECT state, count(*), sum(dur) FROM thread_state GROUP BY 1") ==
        "R,10,76594970\nR+,1,8429783\nRunning,11,21378684\nS,4,30575025\nZ,1,-1\n");
  CHECK(place.rows("SELECT name, count(*), sum(dur) FROM calls GROUP BY 1") ==
        "fib,15,7164\nmain,1,126627726\nrest,1,30100450\nspin,1,96524200\n");
  CHECK(place.rows("SELECT calls FROM flat_profile WHERE name = 'fib'") == "15\n");
  const auto lines = [&](const Words& words) {
    return json_lines(run(ergon_with(words + Words{place.file, "--format", "json"})).out);
  };
  CHECK(lines({"report"}).at(0)["counters"]["page-faults"] == 74);
  CHECK(lines({"replay", "--summary"}).at(0)["cpu_seconds"] == 0.021384177);
  const auto thread = lines({"report", "--threads"}).at(1);
  CHECK(thread["name"] == "app");
  CHECK(thread["latency_max_ns"] == 26048);
  CHECK(thread["blocking_functions"][0]["function"] == "hrtimer_nanosleep");

  place.folder.write("run.ergon", content_of(kept / "version-1-samples.ergon"));
  CHECK(
      place.rows("SELECT name, samples, total_ns FROM flat_profile WHERE name IN ('main', 'spin') "
                 "ORDER BY 1") == "main,0,20100504\nspin,4,20100504\n");
}

TEST_CASE("a killed recorder leaves all that it had committed, even with a long interval") {
  const RecordingPlace place;
  const Started target{{workload_program(), "wait"}};
  Started recorder{place.record({"--pid", std::to_string(target.pid()), "-i", "1h"})};
  const std::string sql = "SELECT count(*), max(interval_ns) > 9e8 FROM ticks";
  REQUIRE(eventually([&] { return place.rows(sql) == "1,1\n"; }));
  recorder.signal(SIGKILL);
  CHECK(recorder.finish().status == 128 + SIGKILL);

  using std::filesystem::perms;
  for (const auto& entry : std::filesystem::directory_iterator{place.folder.path()})
    permissions(entry.path(), perms::owner_read | perms::others_read);
  CHECK(place.rows(sql, User::ordinary) == "1,1\n");
  const RecordingPlace elsewhere;
  std::filesystem::copy_file(place.file, elsewhere.file);
  CHECK(elsewhere.rows(sql, User::ordinary) == "1,1\n");
  const auto report = run(ergon_with({"report", elsewhere.file}));
  CHECK(contains(report.out, "Summary of"));
  CHECK(contains(report.err, "was cut short"));
  CHECK(elsewhere.files() == 1);
}

TEST_CASE("a limit on the file's size stops the recorder, and what was written opens") {
  const RecordingPlace place;
  const auto outcome =
      Started{place.record({"--all", "-i", "1ms"}), User::current, limit_files_to(600'000)}
          .finish();
  CHECK(outcome.status == 1);
  CHECK(contains(outcome.err, "cannot write " + place.file + ": File too large"));
  CHECK(place.files() == 1);
  CHECK(place.rows("SELECT count(*) > 0 FROM ticks") == "1\n");
  CHECK(place.rows("PRAGMA integrity_check") == "ok\n");
}

TEST_CASE("a full disk stops the recorder, and what was written opens") {
  if (run({"/usr/bin/unshare", "--mount", "true"}).status != 0)
    return skip("a small disk needs a mount namespace");
  const RecordingPlace place;
  const auto script = fmt::format(
      "mount -t tmpfs -o size=900k none {0} && cd {0} && {1} record -o f --all -i 1ms; echo $?; ls "
      "-A; "
      "{1} query f 'SELECT count(*) > 0 AS some FROM ticks'; {1} query f 'PRAGMA integrity_check'",
      place.folder.path().native(), ergon_program());
  const auto outcome = run({"/usr/bin/unshare", "--mount", "sh", "-c", script});
  CHECK(contains(outcome.err, "cannot write f: No space left on device"));
  CHECK(outcome.out == "1\nf\nsome\n1\nintegrity_check\nok\n");
}

TEST_CASE("a recording that cannot start runs nothing and replaces nothing") {
  const RecordingPlace place;
  CHECK(run(place.record({"--", "no-such-program"})).status == 127);
  CHECK(place.files() == 0);
  place.folder.write("run.ergon", "old");
  CHECK(run(place.record({"--", "true"})).status == 2);
  CHECK(run(place.record({"--force", "--", "no-such-program"})).status == 127);
  CHECK(content_of(place.file) == "old");
  CHECK(place.files() == 1);
  const auto nowhere = run(ergon_with({"record", "-o", place.file + "/x", "--", "echo", "ran"}));
  CHECK(nowhere.status == 1);
  CHECK(nowhere.out.empty());
  CHECK(run(ergon_with({"record", "-o", place.folder.path(), "--force", "--", "true"})).status ==
        2);
}

TEST_CASE("a recording holds no command line but the one that was typed") {
  const RecordingPlace place;
  const Started target{{workload_program(), "say", "password=hunter2", "wait"}};
  target.await_out("hunter2");
  const auto pid = std::to_string(target.pid());
  REQUIRE(run(place.record({"--pid", pid, "--by", "process", "-d", "50ms"})).status == 0);
  const auto all = run(ergon_with({"replay", place.file, "--format", "json"}));
  CHECK(contains(all.out, pid));
  CHECK_FALSE(contains(all.out + content_of(place.file), "hunter2"));
}

TEST_CASE("an import from standard input gives rows and a report, without joules") {
  const RecordingPlace place;
  Started import{ergon_with({"import", "-", "-o", place.file})};
  import.send(small_trace);
  import.send("  app-7  [000] d... 10.004000: sched_switch: prev_comm=app prev_pid=x\n");
  const auto outcome = import.finish();
  REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  CHECK(contains(outcome.err, "warning: trace_lines_skipped 1:"));
  CHECK(place.rows("SELECT name, value FROM stats WHERE value > 0") == "trace_lines_skipped,1\n");
  CHECK(
      place.rows("SELECT ts, dur, state, name FROM thread_state JOIN threads USING (tid) ORDER BY "
                 "ts") == "10000000000,1000000,Running,app\n10001000000,2000000,S,app\n"
                          "10003000000,500000,R,app\n10003500000,-1,Running,app\n");
  const auto report = [&](const Words& range) {
    return run(ergon_with(Words{"report", place.file, "--threads", "--format", "json"} + range));
  };
  const auto thread = json_lines(report({"--from", "0.5ms", "--to", "@10002000000"}).out).at(1);
  CHECK(thread["running_ns"] == 500'000);
  CHECK(thread["sleeping_ns"] == 1'000'000);
  CHECK(thread["joules"].is_null());
  CHECK(contains(report({"--from", "10.001"}).err, "lasts 3.500 ms, from @10000000000"));
  CHECK(report({"--from", "2ms", "--to", "1ms"}).status == 2);
  CHECK(contains(run(ergon_with({"replay", place.file})).err, "is an imported trace"));
}

TEST_CASE("an import refuses endless input of another kind without waiting for its end") {
  const RecordingPlace place;
  for (const auto& [script, cause] :
       {std::pair{"yes 'a line of some log, which goes on and on and on and on'", "holds no event"},
        std::pair{R"(echo [; yes '{"price":1},')", "holds no trace events"},
        std::pair{"cat /dev/zero", "a line or value of over 128 MiB"}}) {
    const auto outcome = run(
        {"sh", "-c", fmt::format("({}) | {} import - -o {}", script, ergon_program(), place.file)});
    CHECK(outcome.status == 1);
    CHECK_MESSAGE(contains(outcome.err, cause), outcome.err);
    CHECK(place.files() == 0);
  }
}

TEST_CASE("every reader of recordings names the cause of a bad one, and writes nothing") {
  const RecordingPlace place;
  REQUIRE(run(place.record({"--", "true"})).status == 0);
  const auto whole = content_of(place.file);
  const Scratch results;
  for (const auto& [bytes, cause] :
       {std::pair{whole.substr(0, whole.size() / 2), "is truncated"},
        std::pair{whole.substr(0, 100) + std::string(whole.size(), 'x'), "is damaged"},
        std::pair{std::string{whole}.replace(60, 4, "\0\0\0\x07", 4), "format version 7"}}) {
    place.folder.write("run.ergon", bytes);
    for (const auto& words :
         {Words{"report"}, Words{"report", "--threads"}, Words{"report", "--flat"}, Words{"replay"},
          Words{"report", "--html", results.path() / "page.html"}, Words{"query", "SELECT 1"},
          Words{"export", "-o", results.path() / "trace.json"}}) {
      const auto outcome =
          run(ergon_with(Words{words[0], place.file} + Words{words.begin() + 1, words.end()}));
      CHECK(outcome.status == 1);
      CHECK_MESSAGE(contains(outcome.err, cause), outcome.err);
    }
    CHECK(place.files() == 1);
    CHECK(content_of(place.file) == bytes);
    CHECK(std::filesystem::is_empty(results.path()));
  }
}

TEST_CASE("a failed import leaves no file, and an old one as it was") {
  const RecordingPlace place;
  const Scratch inputs;
  const auto words = inputs.write("words.txt", "no trace\n").native();
  const auto trace = inputs.write("trace.txt", small_trace).native();
  CHECK(run(ergon_with({"import", words, "-o", place.file})).status == 1);
  CHECK(place.files() == 0);
  place.folder.write("run.ergon", "old");
  const auto forced = ergon_with({"import", trace, "-o", place.file, "--force"});
  CHECK(contains(Started{forced, User::current, limit_files_to(10'000)}.finish().err, "too large"));
  CHECK(run(ergon_with({"import", trace, "-o", trace, "--force"})).status == 2);
  CHECK(content_of(place.file) == "old");
  CHECK(place.files() == 1);
  CHECK(run(forced).status == 0);
  CHECK(place.rows("SELECT count(*) FROM thread_state") == "4\n");
}

} // namespace ergon::test
