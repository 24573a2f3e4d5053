// `--config` and its reloading, through the command.

#include <ergon/tests/fleet/fleet.hpp>

#include <csignal>
#include <fmt/format.h>

using namespace ergon;
using namespace ergon::test;

namespace {

Outcome run_config(const std::string& text, const Words& more = {}) {
  const Scratch scratch;
  return run(ergon_with({"monitor", "--config", scratch.write("ergon.conf", text), "-d", "1ms",
                         "--backend", "procfs"}) +
             more);
}

Words summarised_in(const std::string& output) {
  Words names;
  for (const auto& row : json_lines(output))
    if (row["type"] == "summary")
      names.push_back(row["target"]);
  std::ranges::sort(names);
  return names;
}

class Reloading {
public:
  explicit Reloading(const std::string& text)
      : ergon{ergon_with({"monitor", "--config", scratch.write("ergon.conf", text)})} {
    ergon.await_err("serving");
  }

  /// Returns what Ergon says to the new text.
  std::string reload(const std::string& text) const { // NOLINT(modernize-use-nodiscard)
    const auto before = ergon.err().size();
    scratch.write("ergon.conf", text);
    ergon.signal(SIGHUP);
    std::string said;
    REQUIRE(eventually([&] { return contains(said = ergon.err().substr(before), "reloaded"); }));
    return said;
  }

  Scratch scratch;
  Started ergon;
};

/// Uses 100 ms of CPU time at each `work`, and none between.
class Stepper {
public:
  void work() {
    started_.send("x");
    ++steps_;
    REQUIRE(eventually([&] { return times_in(started_.out(), "done") == steps_ + 1; }));
  }

  Program program;

private:
  Started started_{[this] {
    Words steps{"say", "done", "wait"};
    for (int step = 0; step < 4; ++step)
      steps = steps + Words{"spin", "100", "say", "done", "wait"};
    return program(steps);
  }()};
  std::size_t steps_ = 0;
};

} // namespace

TEST_CASE("each monitor of a file has its own targets, period, formula and output") {
  const Scratch scratch;
  const auto file = scratch.write("ergon.conf", "format = json\ntdp = 40\nduration = 200ms\n"
                                                "[fast]\napp = one, two\ninterval = 10ms\n"
                                                "formula = tdp\noutput = fast.jsonl\n"
                                                "[slow]\nall\ninterval = 24h\nformat = csv\n");
  const auto outcome = run(ergon_with({"monitor", "--config", file}));
  CHECK(outcome.status == 0);
  const auto fast = content_of(scratch.path() / "fast.jsonl");
  CHECK(summarised_in(fast) == Words{"one", "two"});
  CHECK(summary_of(fast, "one")["formula"] == "tdp");
  CHECK(outcome.out.starts_with("type,"));
  CHECK(times_in(outcome.out, ",machine,machine,") == 2);
}

TEST_CASE("the command line replaces the file's settings, and its targets all of the file's") {
  const std::string text = "format = csv\n[a]\napp = one\nmatch = two\nformat = table\n";
  CHECK(summarised_in(run_config(text, {"--format", "json"}).out) == Words{"one", "two"});
  CHECK(summarised_in(run_config(text, {"--format", "json", "three"}).out) == Words{"three"});
}

TEST_CASE("a file reads the same however it was saved or spelled") {
  const std::string plain = "format = json\n[a]\napp = one\napp = t w o\n";
  std::string wide = "\xff\xfe";
  for (const char letter : plain)
    wide += {letter, '\0'};
  for (const auto& text :
       Words{plain, wide, "\xef\xbb\xbf# note\r\nFormat=JSON\r\n\r\n[ a ]\r\napp=one,t w o",
             "format = \"json\"\napp = [\"one\", 't w o']\n",
             "--format: json ; note\r[a] # note\r\tapp = 'one' # note\rapp = \"t w o\"\r",
             "format = json\nall = no\nper_core = Yes\napp = \"one\" ,\xc2\xa0t w o\xc2\xa0\n"})
    CHECK_MESSAGE((summarised_in(run_config(text).out) == Words{"one", "t w o"}), text);
}

TEST_CASE("a mistake in a file is refused with its line") {
  for (const auto& [text, complaint] : std::vector<std::pair<std::string, std::string>>{
           {"all\n\nintervl = 1s", "line 3: unknown key 'intervl'; did you mean 'interval'?"},
           {"all\ninterval = soon", "line 2: --interval"},
           {"all\ninterval 1s", "line 2: write a setting as KEY = VALUE"},
           {"all\ninterval =", "line 2: interval needs a value"},
           {"all = perhaps", "line 1: all takes true or false"},
           {"by = app\nby = process", "line 2: by is set already, on line 1"},
           {"[a]\nall\n[a]", "line 3: there is a monitor of this name already, on line 1"},
           {"[a\nall", "line 1: write a monitor's heading as [NAME]"},
           {"[a]\nall\ntdp = 5", "line 3: tdp holds for all monitors"},
           {"[a]\nall\n[b]\ninterval = 1s", "line 3: [b]: "},
           {"all\nevents = cylces", "line 2: "},
           {"all\nconfig = other.conf", "line 2: unknown key 'config'"},
           {"all\noutput = x\n[a]\n[b]", "line 2: --output of [a] is the same file"},
           {"all\n\x1b[2J = 1", "line 2: unknown key '\\x1b[2j'"},
           {std::string{"a\0b", 3}, "is not text"},
           {std::string(2 << 20, '#'), "larger than 1 MiB"}}) {
    const auto outcome = run_config(text);
    CHECK_MESSAGE(contains(outcome.err, complaint), outcome.err);
    CHECK(outcome.status == 2);
  }
}

TEST_CASE("a reload keeps the totals, and a bad file the old settings") {
  Stepper stepper;
  const auto& name = stepper.program.name();
  const auto text = [&](const std::string& shared, const std::string& own) {
    return fmt::format("format = json\n{}\n[main]\noutput = out\napp = {}\n{}\n", shared, name,
                       own);
  };
  Reloading service{text("prometheus = 0", "interval = 20ms")};
  auto address = served_address(service.ergon);
  const auto seconds_after_work = [&] {
    scrape_after_ticks(address, "main");
    stepper.work();
    return value_in(scrape_after_ticks(address, "main"), {"ergon_target_cpu_seconds", name});
  };
  const double first = seconds_after_work();

  service.reload(text("prometheus = 0", "interval = 10ms\nall\n[added]\napp = x\ninterval = 10ms"));
  CHECK(seconds_after_work() == near(first + 0.1, 0.1));
  CHECK(contains(scrape_after_ticks(address, "added"), "ergon_machine_"));

  const auto taken = listen_on("0", "");
  for (const auto& bad :
       {text("prometheus = 0", "intervl = 1s"), text("prometheus = 0", "events = cylces"),
        text("prometheus = " + std::to_string(port_of(taken)), ""), std::string{}})
    CHECK(contains(service.reload(bad), "the old settings go on: "));
  CHECK(seconds_after_work() == near(first + 0.2, 0.1));
  CHECK(value_in(scrape(address), {"reloads_failed", "main"}) == 4);

  // This needs new sensors, and a new socket on the port of the old one.
  const auto said = service.reload(text("tdp = 30\nprometheus = " + address, "interval = 10ms"));
  REQUIRE_MESSAGE(contains(said, "ergon: reloaded"), said);
  const double last = seconds_after_work();
  CHECK(last == near(first + 0.3, 0.1));
  CHECK(run(ergon_with({"monitor", "--all", "--prometheus", address})).status == 1);
  terminate(service.ergon);
  const auto written = content_of(service.scratch.path() / "out");
  CHECK(summary_of(written, name)["cpu_seconds"].get<double>() == near(last, 1e-6));
}

TEST_CASE("reloads leave no descriptor or thread behind") {
  const auto text = [](int round) {
    return fmt::format("prometheus = 0\nbackend = procfs\ntdp = {}\n[m{}]\nall\ninterval = {}ms\n",
                       10 + round / 4, round / 2, 10 + round);
  };
  Reloading service{text(0)};
  const auto held = [&](const std::string& what) {
    return times_in(run({"ls", fmt::format("/proc/{}/{}", service.ergon.pid(), what)}).out, "\n");
  };
  scrape_after_ticks(served_address(service.ergon));
  const auto descriptors = held("fd");
  const auto threads = held("task");
  for (int round = 1; round <= 40; ++round)
    REQUIRE(contains(service.reload(text(round)), "ergon: reloaded"));
  CHECK(held("fd") < descriptors + 8);
  CHECK(held("task") < threads + 8);
  terminate(service.ergon);
}
