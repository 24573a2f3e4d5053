#include <ergon/reporters/formats.hpp>

#include <ergon/reporters/readable.hpp>
#include <ergon/tests/reporters/written.hpp>
#include <ergon/tests/support/results.hpp>

#include <algorithm>
#include <sstream>

using namespace ergon;
using namespace ergon::test;

namespace {

Frame firefox_frame() {
  auto frame = frame_of({{Kind::match, "firefox"}});
  fill(frame, {Section::value, "ipc"}, {{4, {0.25}}});
  fill(frame, joules_column,
       {{0, {30, Mark::measured}}, {1, {1.31}}, {4, {1.31, Mark::estimated}}});
  fill(frame, cycles_column, {{4, {1892.6, Mark::scaled | Mark::user_only}}});
  fill(frame, {Section::counter, "page-faults"}, {});
  fill(frame, {Section::reading, "package_joules", "J"}, {{0, {30}}});
  fill(frame, seconds_column, {{4, {0.412000001}}});
  return frame;
}

Summary firefox_summary() {
  Summary summary{firefox_frame(), 3};
  summary.anomalies[static_cast<std::size_t>(Anomaly::ticks_merged)] = 2;
  return summary;
}

bool has(const std::string& text, std::string_view part) {
  return text.find(part) != std::string::npos;
}

} // namespace

TEST_CASE("JSON has a line for each target, with every field in its place") {
  CHECK(written({"json"}, {firefox_frame()}) ==
        R"({"type":"tick","time_ns":1700000000000000000,"interval_ns":2000000000,"kind":"app",)"
        R"("target":"firefox","cpu_seconds":0.412000001,)"
        R"("counters":{"cycles":1893,"page-faults":null},)"
        R"("joules":1.31,"watts":0.655,"power_source":"estimated","values":{"ipc":0.25},)"
        R"("backend":"bpf","formula":"tdp","flags":{"cycles":["scaled","user_only"]}})"
        "\n");
}

TEST_CASE("CSV has the same fields, and the summary adds ticks and stats") {
  CHECK(written({"csv", false}, {firefox_frame()}, {"perf", "tdp", true}, firefox_summary()) ==
        "type,time_ns,interval_ns,kind,target,cpu_seconds,counters.cycles,counters.page-faults,"
        "joules,watts,power_source,values.ipc,backend,formula,guest,labels,flags,ticks,stats\n"
        "summary,1700000000000000000,2000000000,app,firefox,0.412000001,1893,,1.31,0.655,estimated,"
        R"(0.25,perf,tdp,true,,"{""cycles"":[""scaled"",""user_only""]}",3,"{""ticks_merged"":2}")"
        "\n");
  const auto json = written({"json"}, {}, {"perf", "tdp", true}, firefox_summary());
  CHECK(json.starts_with(R"({"type":"summary",)"));
  CHECK(has(json, R"("guest":true)"));
  CHECK(json.ends_with(R"("ticks":3,"stats":{"ticks_merged":2}})"
                       "\n"));
}

TEST_CASE("the machine's row alone has the targets' joules, and the targets have no row") {
  const auto json = written({"json"}, {firefox_frame()}, {.shows_machine = true});
  CHECK(std::ranges::count(json, '\n') == 4);
  CHECK(json.find("targets") == json.rfind("targets"));
  CHECK(has(json, R"("joules":30,"watts":15,"power_source":"measured","targets_joules":1.31,)"));
  CHECK(has(json, R"("kind":"other")"));
  CHECK(has(json, R"("kind":"idle")"));
}

TEST_CASE("each device's joules have watts and a source, which an empty interval leaves unknown") {
  auto frame = frame_of({{Kind::container, "db", {{"pod", "p"}}}});
  frame.tick.interval_ns = 0;
  fill(frame, {Section::field, "dram_joules", "J"}, {{4, {2, Mark::attributed | Mark::partial}}});
  fill(frame, {Section::field, "machine_joules", "J"}, {{4, {9, Mark::measured}}});
  CHECK(has(written({"json"}, {frame}),
            R"("target":"db","labels":{"pod":"p"},"dram_joules":2,"dram_watts":null,)"
            R"("dram_power_source":"attributed","machine_joules":9,"counters":{},"values":{},)"
            R"("backend":"bpf","formula":"tdp","flags":{"dram_joules":["partial"]}})"));
}

TEST_CASE("figures by core are nested in JSON and indented in the table") {
  auto frame = frame_of({{Kind::app, "a"}});
  fill(frame, cycles_column, {{4, {3}}});
  fill(frame, {.section = Section::counter, .name = "cycles", .core = 10}, {{4, {2}}});
  fill(frame, {.section = Section::counter, .name = "cycles", .core = 2}, {{4, {1}}});
  fill(frame, {.name = "cpu_seconds", .unit = "s", .core = 2}, {{4, {0.5, Mark::estimated}}});
  const auto json = written({"json"}, {frame});
  CHECK(has(json, R"("counters":{"cycles":3},"cores":{"2":{"cpu_seconds":0.5,)"
                  R"("counters":{"cycles":1}},"10":{"counters":{"cycles":2}}},"values":{})"));
  CHECK(has(json, R"("flags":{"cores.2.cpu_seconds":["estimated"]})"));
  CHECK(has(written({"table"}, {frame}), "\n            core 2         1   500.0 ms~\n"));
}

TEST_CASE("a column that goes is unknown, and one that comes brings a new CSV header") {
  auto first = frame_of({{Kind::app, "a"}}, 1);
  fill(first, cycles_column, {{4, {5}}});
  auto third = frame_of({{Kind::pid, "7"}}, 3);
  fill(third, seconds_column, {{4, {1}}});
  const std::string end = ",backend,formula,guest,labels,flags,ticks,stats\n";
  CHECK(written({"csv"}, {first, frame_of({{Kind::app, "b"}}, 2), third}) ==
        "type,time_ns,interval_ns,kind,target,counters.cycles" + end +
            "tick,1,2000000000,app,a,5,bpf,tdp,false,,,,\n"
            "tick,2,2000000000,app,b,,bpf,tdp,false,,,,\n"
            "type,time_ns,interval_ns,kind,target,cpu_seconds,counters.cycles" +
            end + "tick,3,2000000000,pid,7,1,,bpf,tdp,false,,,,\n");
}

TEST_CASE("a name stays text in every format") {
  const auto frame = frame_of({{Kind::app, "=a,\"b\"\\\n\x1b[2J\xff</script>\xc3\xa9"}});
  CHECK(has(written({"json"}, {frame}),
            R"("target":"=a,\"b\"\\\u000a\u001b[2J\\xff\u003c/script>é",)"));
  CHECK(has(written({"csv"}, {frame}), ",\"'=a,\"\"b\"\"\\\n\\x1b[2J\\xff</script>é\","));
  CHECK(has(written({"table"}, {frame}), R"(=a,"b"\\x0a\x1b[2J\xff</script>é)"));
}

TEST_CASE("the table explains each sign once, when it first appears") {
  const auto time = time_of_day(firefox_frame().tick.time_ns, false);
  const auto row = time + "  firefox    412.0 ms      1893*'       -   655.0 mW~       0.25\n";
  CHECK(written({"table"}, {firefox_frame(), firefox_frame()}) ==
        "                                            page-\n"
        "time      target     CPU time    cycles    faults      power         ipc\n" +
            row +
            "  ~ estimated: from a model alone\n"
            "  * scaled: extrapolated, as the counter ran for part of the time\n"
            "  ' user_only: leaves out kernel mode\n" +
            row);
}

TEST_CASE("a summary calls seconds a time, and a mean a mean") {
  auto summary = firefox_summary();
  summary.totals.add(make_column({Section::field, "blocked_seconds", "s"}))[first_target_row] = {2};
  summary.totals.add(
      make_column({Section::field, "threads", "", Total::mean}))[first_target_row] = {2.5};
  const auto text = written({"table", false}, {firefox_frame()}, {"perf", "tdp"}, summary);
  CHECK(contains(text, "2.000 s  blocked time\n"));
  CHECK(contains(text, "2.5  threads (mean)\n"));
}

TEST_CASE("the summary of one row is a list, with what was lost and how it was measured") {
  CHECK(written({"table", false}, {firefox_frame()}, {"perf", "tdp", true}, firefox_summary()) ==
        "Summary of 2.000 s (back end perf, formula tdp, guest of a virtual machine)\n"
        "firefox\n"
        "           412.0 ms  CPU time\n"
        "              1,893  cycles (scaled, user_only)\n"
        "                  -  page-faults\n"
        "            1.310 J  energy (estimated)\n"
        "           655.0 mW  power (estimated)\n"
        "               0.25  ipc\n"
        "ticks_merged 2: ticks that were late or queued, and joined a longer interval\n");
}

TEST_CASE("many rows are shown busiest first, within 100 columns") {
  std::vector<Row> targets;
  std::map<std::size_t, Figure> amounts;
  for (std::size_t i = 0; i < 10; ++i) {
    targets.push_back({Kind::app, std::string(60, 'x') + "#" + std::to_string(i)});
    amounts[first_target_row + i] = {static_cast<double>(i) * 111.1, Mark::estimated};
  }
  auto frame = frame_of(targets);
  frame.tick.interval_ns = 100'000'000;
  fill(frame, seconds_column, amounts);
  for (const auto* event : {"cycles", "instructions", "context-switches", "page-faults"})
    fill(frame, {Section::counter, event}, amounts);
  fill(frame, joules_column, amounts);
  const auto table = written({"table"}, {frame});
  CHECK(table.find("#9") < table.find("#8"));
  CHECK(table.find("#1") < table.find("#0"));
  std::istringstream lines{table};
  for (std::string line; std::getline(lines, line);)
    CHECK(line.size() <= 100);
}

TEST_CASE("amounts for people have four digits and a prefix") {
  CHECK(readable_amount(0.99996, "W") == "1.000 W");
  CHECK(readable_amount(999.96, "J") == "1.000 kJ");
  CHECK(readable_amount(0.0000123, "s") == "12.30 us");
  CHECK(readable_amount(7200.4, "s") == "7200 s");
  CHECK(readable_count(999999) == "999999");
  CHECK(readable_count(1234567890) == "1.235 G");
  CHECK(display_width("日本é") == 5);
  CHECK(shortened("éééééééééé", 8) == "é..é");
}

TEST_CASE("an unknown format names the nearest") {
  CHECK_THROWS_WITH_AS(written({"jsno"}, {}), doctest::Contains("did you mean 'json'"), UsageError);
}
