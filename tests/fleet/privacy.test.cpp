// What leaves the machine, and what a privileged file lets a user do.

#include <ergon/bus/text.hpp>
#include <ergon/tests/fleet/fleet.hpp>
#include <ergon/tests/sensors/system/http_server.hpp>

#include <fmt/format.h>
#include <regex>
#include <sys/statvfs.h>

using namespace ergon;
using namespace ergon::test;

namespace {

/// As long as the kernel lets a name be.
const std::string odd_name = "=Zq\"\\\n\x1b</script";
const std::string odd_file_name = odd_name.substr(0, odd_name.find('/'));
const std::string secret = "--password=hunter2";

void check_name_is_text(const std::string& format, const std::string& text) {
  INFO(format, ": ", text.substr(0, 300));
  CHECK(contains(text, "Zq"));
  CHECK_FALSE(contains(text, "\x1b"));
  if (format == "csv") {
    for (const std::string cell : {",=", ",\"=", "\n=", "\n\"="})
      CHECK_FALSE(contains(text, cell));
    CHECK_FALSE(std::regex_search(text, std::regex{R"(Zq\\?"[^"])"}));
    return;
  }
  CHECK_FALSE(contains(text, "\n\\x1b"));
  if (format == "json")
    CHECK_FALSE(json_lines(text).empty());
  if (format == "trace-event")
    CHECK(Json::accept(text));
  if (format == "html")
    CHECK(times_in(text, "</script") == times_in(text, "</script>"));
}

void check_output(const std::string& format, const std::string& text) {
  check_name_is_text(format, text);
  CHECK_MESSAGE(!contains(text, "hunter2"), format);
}

/// A copy of the program that has more capabilities than any use of it needs.
struct Capable {
  [[nodiscard]] bool ready() const {
    struct statvfs mount{};
    if (!as_root_or_skip("setting file capabilities"))
      return false;
    std::filesystem::copy_file(ergon_program(), copy);
    // Only root and the user of these tests may run it.
    REQUIRE(::chown(copy.c_str(), 0, 65534) == 0);
    permissions(std::filesystem::path{copy}, std::filesystem::perms{0750});
    const bool set =
        ::statvfs(copy.c_str(), &mount) == 0 && (mount.f_flag & ST_NOSUID) == 0 &&
        run({"/sbin/setcap", "cap_bpf,cap_perfmon,cap_dac_read_search,cap_sys_ptrace+ep", copy})
                .status == 0 &&
        as_user({"--version"}).status == 0;
    if (!set)
      skip("file capabilities have no effect here");
    return set;
  }

  [[nodiscard]] Outcome as_user(const Words& arguments) const {
    return run(Words{copy} + arguments, User::ordinary);
  }

  Scratch scratch;
  std::string copy = scratch.path() / "ergon";
};

} // namespace

TEST_CASE("in every live output, a process's name stays text and its arguments stay out") {
  const Program program{odd_file_name};
  Started workload{program({"rename", odd_name, "say", secret, "wait"})};
  workload.await_out(secret);
  const Started script{{"sh", "-c", "read line # " + secret, secret}};
  const auto monitor = ergon_with({"monitor", "-i", "20ms", "--backend", "procfs", "--pid",
                                   fmt::format("{},{}", workload.pid(), script.pid()), odd_name});
  for (const auto& split : {Words{}, Words{"--by", "process"}, Words{"--by", "app"}}) {
    for (const std::string format : {"table", "csv", "json"})
      check_output(format, run(monitor + split + Words{"-d", "1ms", "--format", format}).out);
    const HttpServer influx{"", 204};
    Started ergon{monitor + split + Words{"--prometheus", "0", "--influx", influx.url + "?db=x"}};
    check_output("prometheus", scrape_after_ticks(served_address(ergon)));
    terminate(ergon);
    check_output("influx", fmt::to_string(fmt::join(influx.whole_requests(), "")));
  }
}

TEST_CASE("a recording is its owner's, and what is made from it has names as text, and no secret") {
  if (!permitted({"perf"}))
    return;
  const Scratch scratch;
  const std::string file = scratch.path() / "run.ergon";
  const Program program{odd_file_name};
  const auto recorded = run(ergon_with({"record", "-o", file, "--threads", "--samples", "--"}) +
                            program({"rename", odd_name, "spin", "100", "say", secret}));
  REQUIRE_MESSAGE(recorded.status == 0, recorded.err);
  CHECK(std::filesystem::status(file).permissions() == std::filesystem::perms{0600});
  const auto made = [&](const std::string& command, const Words& options) {
    const auto outcome = run(ergon_with(Words{command, file} + options));
    CHECK_MESSAGE(outcome.status == 0, outcome.err);
    return outcome.out;
  };
  check_output("trace-event", made("export", {"--format", "trace-event"}));
  // These three name functions, and no process.
  for (const std::string format : {"folded", "csv"})
    CHECK_FALSE(contains(made("export", {"--format", format}), "hunter2"));
  const std::string profile = scratch.path() / "profile.gz";
  made("export", {"--format", "pprof", "-o", profile});
  CHECK_FALSE(contains(run({"zcat", profile}).out, "hunter2"));
  check_output("csv", made("export", {"--format", "csv", "--table", "ticks"}));
  check_output("html", made("report", {"--html", "-"}));
  // A report is for the owner, and names the command as it was typed.
  for (const std::string format : {"table", "csv", "json"})
    check_name_is_text(format, made("report", {"--threads", "--format", format}));
  check_output("csv", made("query", {"select name from threads"}));
  const HttpServer influx{"", 204};
  made("replay", {"--influx", influx.url + "?db=x"});
  check_output("influx", fmt::to_string(fmt::join(influx.whole_requests(), "")));
}

TEST_CASE("once an application exits it draws 0 W, and its counters stay") {
  const Program program;
  for (const auto& target : {Words{program.name()}, Words{program.name(), "--by", "app"}}) {
    Started ergon{ergon_with(
        Words{"monitor", "--formula", "estimate", "-i", "10ms", "--prometheus", "0"} + target)};
    const auto address = served_address(ergon);
    const Words joules{"ergon_target_energy", "package", program.name()};
    scrape_after_ticks(address);
    Started workload{program({"spin", "100", "say", "done", "wait"})};
    workload.await_out("done");
    const double alive = value_in(scrape_after_ticks(address), joules);
    workload.finish();
    scrape_after_ticks(address);
    const auto page = scrape_after_ticks(address);
    CHECK(alive > 0);
    CHECK(value_in(page, joules) >= alive);
    CHECK(value_in(page, {"ergon_target_power", "package", program.name()}) == 0);
    CHECK(value_in(page, {"ergon_target_processes", program.name()}) == 0);
  }
}

TEST_CASE_FIXTURE(Capable, "file capabilities reach no plugin and no command") {
  if (!ready())
    return;
  const auto plugin = as_user({"monitor", "--all", "--plugin", scratch.write("plugin.so", "")});
  CHECK(plugin.status == 2);
  CHECK(contains(plugin.err, "has file capabilities"));
  const Words inspect{"sh", "-c", "grep '^Cap[IPEA]' /proc/self/status; ls /proc/self/fd"};
  const auto alone = run(inspect, User::ordinary).out;
  CHECK(times_in(alone, "0000000000000000") == 4);
  CHECK(as_user(Words{"run", "-e", "page-faults", "--"} + inspect).out == alone);
}

TEST_CASE_FIXTURE(Capable, "file capabilities show a user nothing that the kernel hides") {
  if (!ready())
    return;
  const auto hidden = scratch.write("hidden", "hunter2\n");
  permissions(hidden, std::filesystem::perms{0600});
  for (const auto& arguments : {Words{"monitor", "--config", hidden}, Words{"replay", hidden},
                                Words{"monitor", "--all", "--model", hidden}}) {
    const auto outcome = as_user(arguments);
    CHECK_MESSAGE(contains(outcome.err, "Permission denied"), outcome.err);
    CHECK_FALSE(contains(outcome.err, "hunter2"));
  }
  Started roots{{workload_program(), "say", "here", "naps", "100000000"}};
  roots.await_out("here");
  const auto pid = std::to_string(roots.pid());
  const Words watch{"monitor", "--pid", pid,
                    "-d",      "20ms",  "--format",
                    "json",    "-e",    "disk-read-bytes,cpu-migrations"};
  const auto summary = summary_of(as_user(watch).out, pid);
  CHECK(summary["counters"] == Json{{"disk-read-bytes", nullptr}, {"cpu-migrations", nullptr}});
  CHECK(contains(as_user(watch + Words{"--backend", "bpf"}).err, "not permitted"));
}
