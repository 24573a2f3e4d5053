#include <ergon/tests/recording/exports/exported.hpp>

#include <ergon/bus/text.hpp>
#include <ergon/reporters/exports/names.hpp>
#include <ergon/tests/support/property.hpp>

#include <fmt/format.h>

using namespace ergon;
using namespace ergon::test;

namespace {

const std::string hostile_frame = R"(=a"b\c\x0ad\x3be,f\x1b[2J</script>\xff 7)";

/// The Go toolchain's copy of pprof, which needs nothing else of Go.
std::optional<std::string> pprof_tool() {
  const auto found = run({"sh", "-c", "ls /usr/lib/go-*/pkg/tool/*/pprof | head -n 1"}).out;
  return found.empty() ? std::nullopt : std::optional{std::string{trim(found)}};
}

std::string with_single_spaces(std::string_view text) {
  std::string words;
  while (!trim(text).empty())
    words.append(" ").append(take_word(text));
  return words;
}

/// Returns each event of one phase and thread as its time in milliseconds and its name.
Words timeline_of(const Json& trace, int tid) {
  Words steps;
  for (const auto& event : trace.at("traceEvents"))
    if ((event["ph"] == "B" || event["ph"] == "E") && event["tid"] == tid)
      steps.push_back(fmt::format("{} {}", event["ts"].get<double>() / 1000,
                                  event.value("name", "end").substr(0, 4)));
  return steps;
}

std::vector<std::pair<double, double>> power_of(const Json& trace) {
  std::vector<std::pair<double, double>> steps;
  for (const auto& event : trace.at("traceEvents"))
    if (event["ph"] == "C" && event["name"] == "prog")
      steps.emplace_back(event["ts"].get<double>() / 1000, event["args"].at("watts (estimated)"));
  return steps;
}

} // namespace

TEST_CASE("folded stacks weigh each path by time, calls, samples or joules") {
  const EveryKind recorded;
  const auto lines = [](const auto&... numbers) {
    return fmt::format("main {1}\nmain;{0} {2}\nmain;{0};leaf(int) {3}\n", hostile_frame,
                       numbers...);
  };
  CHECK(export_of(recorded, "folded") ==
        lines(1'100'000'000, 300'000'000, 100'000'000) + "main;leaf(int) 300000000\n");
  CHECK(export_of(recorded, "folded", {"--weight", "calls"}) ==
        lines(1, 1, 1) + "main;leaf(int) 1\nopen 1\n");
  CHECK(export_of(recorded, "folded", {"--source", "samples"}) == lines(1, 1, 2));
  CHECK(export_of(recorded, "folded", {"--source", "samples", "--weight", "time"}) ==
        lines(1000, 2000, 7000));
  CHECK(export_of(recorded, "folded", {"--source", "samples", "--weight", "joules"}) ==
        lines(500'000'000, 1'000'000'000, 6'500'000'000));
  CHECK(export_of(recorded, "folded", {"--from", "150ms", "--to", "320ms"}) ==
        lines(50'000'000, 100'000'000, 20'000'000));

  const auto by_joules = export_of(recorded, "folded", {"--weight", "joules"});
  double nanojoules = 0;
  for (std::string_view rest = by_joules; !rest.empty();) {
    const auto line = take_until(rest, '\n');
    nanojoules += parse_number<double>(line.substr(line.rfind(' '))).value();
  }
  CHECK(std::abs(nanojoules - 8e9) <= 3);
}

TEST_CASE("no name can end a folded frame or line, or start a comment") {
  check_property([](const std::string& name) {
    const auto frame =
        exports::folded_frame(*rc::gen::element<std::string>("", " ", "# ", "// ") + name);
    RC_ASSERT(!frame.empty() && frame == printable(frame) && frame == trim(frame));
    RC_ASSERT(frame.find(';') == std::string::npos && !frame.starts_with('#') &&
              !frame.starts_with("//"));
  });
}

TEST_CASE("pprof's own tool reads counts, time and energy, and names stay text") {
  const auto tool = pprof_tool();
  if (!tool)
    return skip("Go's pprof is not installed");
  const EveryKind recorded;
  const auto profile = recorded.folder.path() / "profile.pb.gz";
  const auto pprof = [&](const Words& choice, const Words& arguments) {
    output_of(Words{"export", recorded.path, "-o", profile, "--force"} + choice);
    const auto outcome =
        run(Words{"env", "TZ=UTC", "HOME=" + recorded.folder.path().string(), *tool} + arguments +
            Words{profile});
    CHECK(outcome.status == 0);
    CHECK(outcome.err.empty());
    return with_single_spaces(outcome.out);
  };
  const auto by_time = pprof({}, {"-top"});
  INFO(by_time);
  CHECK(contains(by_time,
                 "energy is estimated Type: cpu Time: Jan 15, 2027 at 8:00am (UTC) Duration: 2s"));
  CHECK(contains(
      by_time,
      " 1100ms 61.11% 61.11% 1800ms 100% main 400ms 22.22% 83.33% 400ms 22.22% leaf(int) "));
  CHECK(contains(by_time, "300ms 16.67% 100% 400ms 22.22% " + printable(hostile_name)));
  CHECK(
      contains(pprof({}, {"-top", "-sample_index=calls"}), " 2 40.00% 40.00% 2 40.00% leaf(int) "));
  CHECK(contains(pprof({"--source", "samples"}, {"-top", "-sample_index=energy"}),
                 " 6500000000nanojoules 81.25% 81.25% "));
  CHECK(contains(pprof({"--source", "samples"}, {"-raw"}),
                 "samples/count cpu/nanoseconds[dflt] energy/nanojoules 1 1000 500000000: 1 "));
}

TEST_CASE("trace-event JSON has calls, power and the scheduler's events, cut at a range's ends") {
  const EveryKind recorded;
  const auto text = export_of(recorded, "trace-event");
  CHECK(text.find_first_of("\x1b\xff") == std::string::npos);
  CHECK(!contains(text, "</script>"));
  const auto whole = Json::parse(text);
  CHECK(whole["metadata"]["origin_ns"] == std::to_string(at_ms(0)));
  CHECK(timeline_of(whole, 10) == Words{"100 main", "200 =a\"b", "300 leaf", "400 end", "600 end",
                                        "1200 leaf", "1500 end", "1900 end"});
  CHECK(timeline_of(whole, 11) == Words{"1700 open"});
  CHECK(power_of(whole) == decltype(power_of({})){{0, 3}, {1000, 5}, {2000, 0}});
  CHECK(contains(whole["systemTraceEvents"].get<std::string>(),
                 "\nprog-10 (10) [000] 0.500000000: sched_waking: "
                 "comm=_a_b_c_x0ad;e,f_x1b[2J_/script>_xff_7 pid=11 "));

  const auto part =
      Json::parse(export_of(recorded, "trace-event", {"--from", "350ms", "--to", "1.3s"}));
  CHECK(timeline_of(part, 10) == Words{"350 main", "350 =a\"b", "350 leaf", "400 end", "600 end",
                                       "1200 leaf", "1300 end", "1300 end"});
  CHECK(timeline_of(part, 11).empty());
  CHECK(power_of(part) == decltype(power_of({})){{350, 3}, {1000, 5}, {1300, 0}});
  const auto late = Json::parse(export_of(recorded, "trace-event", {"--from", "1.95s"}));
  CHECK(timeline_of(late, 10).empty());
  CHECK(timeline_of(late, 11) == Words{"1950 open"});
}

TEST_CASE(
    "CSV has each table as queries give it, cut at a range's ends, and no cell is a formula") {
  const EveryKind recorded;
  const auto calls = export_of(recorded, "csv");
  CHECK(calls == recorded.csv("SELECT ts, dur, pid, tid, depth, name FROM calls"));
  CHECK(contains(calls, ",2,\"'=a\"\"b\\c\nd;e,f\\x1b[2J</script>\\xff 7\"\n"));
  CHECK(export_of(recorded, "csv", {"--table", "thread_state"}) ==
        recorded.csv("SELECT ts, dur, tid, state, cpu, io_wait, blocked_function, waker_tid FROM "
                     "thread_state"));
  const Words range{"--from", "1400ms", "--to", "1800ms"};
  CHECK(export_of(recorded, "csv", range) ==
        fmt::format("ts,dur,pid,tid,depth,name\n{0},400000000,10,10,1,main\n{0},100000000,10,10,2,"
                    "leaf(int)\n{1},100000000,10,11,1,open\n",
                    at_ms(1400), at_ms(1700)));
  CHECK(export_of(recorded, "csv", range + Words{"--table", "thread_state"}) ==
        fmt::format("ts,dur,tid,state,cpu,io_wait,blocked_function,waker_tid\n{0},400000000,10,"
                    "Running,0,,,\n{0},200000000,11,D,,1,'=folio_wait,\n{1},200000000,11,R,,,,0\n",
                    at_ms(1400), at_ms(1600)));
  CHECK(export_of(recorded, "csv", {"--table", "samples", "--from", "1s"}) ==
        fmt::format("ts,pid,tid,count,weight_ns,name,stack\n{},10,10,1,4000,leaf(int),\"main;{};"
                    "leaf(int)\"\n",
                    at_ms(1300), "=a\"\"" + hostile_frame.substr(3)));
  CHECK(
      contains(export_of(recorded, "csv", {"--table", "ticks"}), ",command,prog,1,5,5,estimated"));
}

TEST_CASE("no export holds a command's arguments") {
  const EveryKind recorded;
  REQUIRE(contains(recorded.csv("SELECT target FROM ticks"), "hunter2"));
  CHECK(!contains(export_of(recorded, "trace-event"), "hunter2"));
  CHECK(!contains(export_of(recorded, "csv", {"--table", "ticks"}), "hunter2"));
}

TEST_CASE("an export that cannot be made says why, and leaves the output as it was") {
  const EveryKind recorded;
  const Recorded ticks_only;
  ticks_only.write({frame_of(second_ns, second_ns, 1, 2)});
  const auto kept = recorded.folder.write("kept", "kept").string();
  const auto check = [&](const Recorded& input, const Words& arguments, int status,
                         std::string_view cause) {
    const auto outcome = run(ergon_with(Words{"export", input.path, "-o", kept} + arguments));
    INFO(outcome.err);
    CHECK(outcome.status == status);
    CHECK(contains(outcome.err, cause));
    CHECK(content_of(kept) == "kept");
  };
  check(recorded, {"--format", "csv"}, 2, "--force");
  check(recorded, {"--force"}, 2, "give --format");
  check(recorded, {"--force", "--format", "traceevent"}, 2, "did you mean 'trace-event'?");
  check(recorded, {"--force", "--format", "csv", "--weight", "time"}, 2,
        "only for --format folded");
  check(recorded, {"--force", "--format", "trace-event", "--from", "5s"}, 2,
        "outside the recording");
  check(recorded, {"--force", "--format", "folded", "--weight", "samples"}, 1, "have no samples");
  check(recorded, {"--force", "--format", "csv", "-o", recorded.path}, 2,
        "would replace the input");
  check(recorded, {"--format", "csv", "-o", "/dev/full"}, 1, "No space left");
  check(ticks_only, {"--force", "--format", "pprof"}, 1, "record it with --calls or --samples");
  check(ticks_only, {"--force", "--format", "csv", "--table", "calls"}, 1, "try --table ticks");
}
