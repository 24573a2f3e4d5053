#include <ergon/sensors/call_traces/trace_events.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/bus/text.hpp>
#include <ergon/sensors/call_traces/event_fields.hpp>
#include <ergon/tests/sensors/call_traces/imported.hpp>
#include <ergon/tests/support/process.hpp>
#include <ergon/tests/support/property.hpp>

#include <algorithm>
#include <random>
#include <set>

namespace ergon::test {

namespace {

/// Makes a list of events from words such as "Ba0", "E-5" and "Xb2+3": phase, name, time, duration.
std::string events_of(std::string_view words) {
  std::vector<std::string> events;
  for (auto word = take_word(words); !word.empty(); word = take_word(words)) {
    auto dur = word.substr(2);
    const auto ts = take_until(dur, '+');
    events.push_back(fmt::format(R"({{"pid":1,"tid":2,"ph":"{}","ts":{}{}{}}})", word[0], ts,
                                 word[1] == '-' ? "" : fmt::format(R"(,"name":"{}")", word[1]),
                                 dur.empty() ? "" : fmt::format(R"(,"dur":{})", dur)));
  }
  return fmt::to_string(fmt::join(events, ",\n"));
}

void check_nesting(std::string_view words, std::string_view outline, std::string_view counts = "") {
  INFO(words);
  const auto trace = imported("[" + events_of(words) + "]");
  CHECK(trace.outline() == outline);
  CHECK(trace.anomalies() == counts);
}

/// Rows of "pid,tid,depth,ts,dur,name" as the oracles have them, less the ids that they make up.
std::multiset<std::string> slices_of(const Imported& trace) {
  std::multiset<std::string> rows;
  for (const auto& call : trace.calls)
    rows.insert(
        fmt::format("{},{},{},{},\"{}\"",
                    call.pid > 999'999'999 ? "7402,7412" : fmt::format("{},{}", call.pid, call.tid),
                    call.depth - 1, call.ts, call.dur, call.name));
  return rows;
}

void check_against_oracle(const std::filesystem::path& path, const Imported& trace,
                          std::string_view only = "") {
  const auto text =
      content_of(path.parent_path() / "oracle" / (path.filename().string() + ".slices.csv"));
  std::multiset<std::string> theirs;
  for (auto rest = std::string_view{text}.substr(text.find('\n') + 1); !rest.empty();)
    theirs.emplace(take_until(rest, '\n'));
  const auto ours = slices_of(trace);
  CHECK(ours.size() == theirs.size());
  std::vector<std::string> differences;
  std::ranges::set_symmetric_difference(ours, theirs, std::back_inserter(differences));
  std::erase_if(differences, [&](const auto& row) { return !row.starts_with(only); });
  INFO(path.string(), ": ", differences.size(), " differ");
  differences.resize(std::min<std::size_t>(differences.size(), 16));
  INFO(fmt::to_string(fmt::join(differences, "\n")));
  CHECK(differences.empty());
  CHECK_FALSE(theirs.empty());
}

} // namespace

TEST_CASE("trace events: every layout of a file gives the same calls") {
  const auto events = events_of("Ba0 Xb1+2 E-5");
  auto lines = events;
  lines.erase(lines.find(",\n"), 1).erase(lines.find(",\n"), 1);
  const Scratch scratch;
  const auto file = scratch.write("list", "[" + events + "]");
  for (const auto& text : std::vector<std::string>{
           "[" + events + "]", "\xef\xbb\xbf \r\n[\r\n" + events + ",\r\n", "[" + events,
           "[" + events + ",{}]", "[" + lines + "]", lines,
           R"({"other":{"traceEvents":"]}\""},"n":1,"traceEvents" : [)" + events + R"(],"z":[{}]})",
           "[" + events_of("Ba0") + "]\n[" + events_of("Xb1+2 E-5") + "]",
           run({"gzip", "-c", file}).out, run({"iconv", "-t", "UTF-16", file}).out}) {
    INFO(text);
    const auto trace = imported(text);
    CHECK(trace.kind == "trace-event");
    CHECK(trace.outline() == "a 0-5 .b 1-3");
    CHECK(trace.anomalies() == "");
  }
}

TEST_CASE("trace events: they are sorted stably, and the longer of two is the parent") {
  check_nesting("Xc2+1 Xb2+2 Xa0+9", "a 0-9 .b 2-4 ..c 2-3");
  check_nesting("Xa0+2 Xb0+2 Xc2+2", "a 0-2 .b 0-2 c 2-4");
  check_nesting("Bb1 Eb9 Ba0 Ea10", "a 0-10 .b 1-9", "trace_events_reordered 1");
  check_nesting("Xa0+1 Bb0 Eb2", "b 0-2 .a 0-1");
  check_nesting("Ba0 Ea1 Xb0+2", "b 0-2 .a 0-1");
  check_nesting("Ba0 Xb0+2 Bc0 Ec2 Ea2", "a 0-2 .b 0-2 ..c 0-2");
  check_nesting("Ba0 Xc2+1 Bb2 Eb2 Ea2 Bd2 Ed9", "a 0-2 .b 2-2 d 2-9 .c 2-3");
  check_nesting("Ba0 Bb0 Ea2 Eb2", "a 0-2 .b 0-2");
  check_nesting("Ba0 ib1 Ea1 Ic1", "a 0-1 .b 1-1 c 1-1");
}

TEST_CASE("trace events: stray ends, overlaps and open calls are counted, and the rest loads") {
  check_nesting("E-0 Ba1 Eb2 Ea3", "a 1-3", "call_ends_unmatched 2");
  check_nesting("Xa0+10 Xb5+10 Xc20+1", "a 0-10 .b 5-10 c 20-21", "calls_overlapping 1");
  check_nesting("Ba0 Bb1 Ea9 Eb10", "a 0-9 .b 1-9", "calls_overlapping 1");
  check_nesting("Xa0+5 Bb1 Xc5+2", "a 0-5 .b 1-5 c 5-7", "calls_overlapping 1");
  check_nesting("Ba0 Xb1+9 E-5", "a 0-5 .b 1-5", "calls_overlapping 1");
  check_nesting("Ba0 Bb1 Xc2+1", "a 0- .b 1- ..c 2-3", "calls_unclosed 2");
  check_nesting("Xa0 Xb1+-1 Xc1e30+1 Xd2+1", "d 2-3", "call_records_skipped 3");
  check_nesting("Ca0 bb1 eb2 sc3 Xd4+1", "d 4-5", "call_records_ignored 4");
}

TEST_CASE("trace events: damage costs only the event that it is in") {
  std::string many;
  for (int call = 0; call < 3000; ++call)
    many += events_of(fmt::format("Xa{}+1", call + 10)) + ",\n";
  for (const std::string damaged : {"{\"ph\":\"X\",\"name\":\"cut\n", R"({"ph":"X","ts":1,)", "7,",
                                    R"({"ph" "X"},)", R"({"name":"no phase"},)"}) {
    INFO(damaged);
    const auto trace = imported("[" + many + damaged + many + "]");
    CHECK(trace.calls.size() == 6000);
    CHECK(trace.heard.times(Anomaly::call_records_skipped) == 1);
    CHECK(trace.heard.said("the first unusable event"));
  }
  const auto whole = R"({"traceEvents":[)" + events_of("Xa0+1 Xb1+1 Xc2+100") + "]}";
  for (auto size = whole.find("\"b\""); size < whole.size(); ++size) {
    INFO(whole.substr(0, size));
    const auto trace = imported(whole.substr(0, size));
    CHECK(std::string_view{"a 0-1 b 1-2 c 2-102 "}.starts_with(trace.outline() + " "));
    CHECK(trace.anomalies() == "trace_truncated 1");
  }
}

TEST_CASE("trace events: names, ids and times are read as tools write them") {
  const auto trace = imported(
      "[{\"ph\":\"X\",\"name\":\"a\xff\tb\",\"ts\":1,\"dur\":1,\"pid\":7,\"args\":{\"x\":NaN}},"
      R"({"args":{"ph":"E","l":[{"ts":1},{"ts":2}]},"name":"\u00e9\"},{\"","ph":"X","ts":"2",
          "dur":"1e0","pid":"7","tid":"8"},
         {"ph":"X","name":"c","ts":3,"dur":1,"pid":9,"tid":8},
         {"ph":"X","name":"d","ts":4,"dur":1,"pid":9,"tid":"stream 7"},
         {"ph":"X","name":"e","ts":5,"dur":1,"pid":9,"tid":140737353955136},
         {"ph":"M","name":"process_name","pid":7,"args":{"name":"app"}},
         {"ph":"M","name":"thread_name","pid":7,"tid":8,"args":{"name":"io"}}])");
  CHECK(trace.outline() == "a? b 1-2 é\"},{\" 2-3 c 3-4 d 4-5 e 5-6");
  CHECK(trace.threads == decltype(trace.threads){{{7, 7}, "app"},
                                                 {{7, 8}, "io"},
                                                 {{9, 8}, ""},
                                                 {{9, 1'000'000'000}, "stream 7"},
                                                 {{9, 1'000'000'001}, "140737353955136"}});
  CHECK(traces::parse_microseconds("1798900000000000.001") == 1'798'900'000'000'000'001);
  CHECK(traces::parse_microseconds("0.29999999999") == 300);
  CHECK(traces::parse_microseconds("-1.5E+3") == -1'500'000);
  CHECK_FALSE(traces::parse_microseconds("12x"));
}

TEST_CASE("trace events: samples come from V8's profiles and from stackFrames") {
  const auto v8 = imported(R"json([
    {"ph":"P","name":"ProfileChunk","id":"0x1","pid":1,"tid":9,"ts":500,"args":{"data":{
      "cpuProfile":{"samples":[3,2],"nodes":[{"id":1,"callFrame":{"functionName":"(root)"}},
        {"id":2,"parent":1,"callFrame":{"functionName":"","url":"file:///a.js","lineNumber":4}},
        {"id":3,"parent":2,"callFrame":{"functionName":"f"}}]},"timeDeltas":[10,20]}}},
    {"ph":"P","name":"Profile","id":"0x1","pid":1,"tid":2,"ts":101,"args":{"data":{"startTime":100}}},
    {"ph":"P","name":"ProfileChunk","id":"0x1","pid":1,"tid":9,"ts":600,"args":{"data":{
      "cpuProfile":{"samples":[3,77]},"timeDeltas":[5,5]}}}])json");
  CHECK(v8.folded() == "(anonymous a.js:5) 1\n(anonymous a.js:5);f 2\n[unknown] 1\n");
  CHECK(v8.samples.at(1) == Sample{130'000, 1, 2, v8.samples[1].stack, 1, 20'000});
  CHECK(v8.anomalies() == "stacks_incomplete 1");

  const auto table = imported(R"({"traceEvents":[{"ph":"P","name":"s","ts":1,"sf":2}],
    "samples":[{"ts":"2","sf":"2"},{"ts":3,"sf":1},{"ts":4,"sf":3}],
    "stackFrames":{"2":{"name":"g","parent":1},"1":{"name":"main"},"3":{"name":"h","parent":"3"}}})");
  CHECK(table.folded() == "h 1\nmain 1\nmain;g 2\n");
}

TEST_CASE("trace events: a V8 profile may be a file by itself") {
  const std::string profile = R"json({
    "nodes":[{"id":1,"callFrame":{"functionName":"(root)"},"children":[2]},
      {"id":2,"callFrame":{"functionName":"f"},"children":[3]},{"id":3,"callFrame":{"functionName":"g"}}],
    "startTime":100,"endTime":170,"samples":[3,2,3],"timeDeltas":[10,20,30]})json";
  const auto trace = imported(profile);
  CHECK(trace.folded() == "f 1\nf;g 2\n");
  CHECK(trace.samples.at(1) == Sample{130'000, 0, 0, trace.samples[1].stack, 1, 20'000});
  CHECK(trace.anomalies() == "");
  CHECK_THROWS_WITH_AS(imported(profile.substr(0, 90)), doctest::Contains("cut short"), Error);
  CHECK_THROWS_WITH_AS(imported(R"({"nodes":[],"links":[]})"), doctest::Contains("no trace events"),
                       Error);
}

TEST_CASE("trace events: V8's idle, repeated and backward samples have a known weight") {
  const auto trace = imported(R"json({"nodes":[{"id":1,"callFrame":{"functionName":"f"}},
    {"id":2,"callFrame":{"functionName":"(idle)"}}],"samples":[1,2,1,1],"timeDeltas":[5,9,0,-1]})json");
  std::vector<std::int64_t> weights;
  std::ranges::transform(trace.samples, std::back_inserter(weights), &Sample::weight_ns);
  CHECK(weights == std::vector<std::int64_t>{5000, 1, 1, 1});
}

TEST_CASE("trace events: the numbers of samples may be quoted, or have a point") {
  CHECK(imported(R"([{"ph":"P","name":"Profile","ts":1,"args":{"data":{"cpuProfile":{"nodes":[
      {"id":"1","callFrame":{"functionName":"a"}},{"id":2.0,"parent":"1","callFrame":{"functionName":"b"}}],
      "samples":["2",1.0]},"timeDeltas":["5",5]}}}])")
            .folded() == "a 1\na;b 1\n");
  CHECK(imported(R"({"stackFrames":{"2":{"name":"f"}},"samples":[{"ts":3,"sf":2.0}]})").folded() ==
        "f 1\n");
}

TEST_CASE("trace events: the ftrace text in a file gives scheduler events beside its calls") {
  const auto trace = imported(R"({"systemTraceEvents":"# tracer: nop\n     app-7 [002] 5.000250: )"
                              R"(sched_switch: app:7 [120] S ==> db:9 [120]\n","traceEvents":[)" +
                              events_of("Xa0+1") + "]}");
  CHECK(trace.sched_events == 1);
  CHECK(trace.outline() == "a 0-1");
}

TEST_CASE("trace events: other JSON is refused, and an empty trace is said to be so") {
  for (const auto* text : {R"({"name":"package"})", R"([{"watts":1}])", R"({"samples":[1,2]})"})
    CHECK_THROWS_WITH_AS(imported(text), doctest::Contains("holds no trace events"), Error);
  CHECK_THROWS_WITH_AS(imported(R"([{"ph":"X)"), doctest::Contains("cut short"), Error);
  CHECK(imported(R"({"traceEvents":[]})").heard.said("has no calls or samples"));
}

TEST_CASE("trace events: any records nest, and the size of the sorted runs changes nothing") {
  using traces::CallRecord;
  check_property([](const std::vector<std::array<std::uint8_t, 4>>& dice) {
    std::array<Imported, 2> results;
    for (const std::size_t run : {3U, 1000U}) {
      traces::CallLog log{run};
      std::size_t starts = 0;
      for (const auto& [ts, dur, type, other] : dice) {
        const auto kind = static_cast<CallRecord::Type>(type % 3);
        starts += kind == CallRecord::Type::end ? 0U : 1U;
        log.add({ts % 16, dur % 6, log.symbol_of({std::to_string(other % 3)}),
                 log.track_of(1, other / 3 % 2), kind});
      }
      auto& result = results[run == 3 ? 0 : 1];
      while (const auto batch = log.next(result.heard))
        result.take(*batch);
      RC_ASSERT(result.calls.size() == starts);
      RC_ASSERT(std::cmp_equal(std::ranges::count(result.calls, -1, &Imported::Call::dur),
                               result.heard.times(Anomaly::calls_unclosed)));
    }
    RC_ASSERT(slices_of(results[0]) == slices_of(results[1]));
  });
}

TEST_CASE("trace events: shuffled complete events keep their times across runs and batches") {
  constexpr std::int64_t outer = 20'000;
  traces::CallLog log{7000};
  const auto symbol = log.symbol_of({"f"});
  std::vector<traces::CallRecord> records;
  for (std::int64_t call = 0; call < outer; ++call)
    for (const std::int64_t dur : {10, 5})
      records.push_back({call / 2 * 10, dur, symbol, log.track_of(1, static_cast<int>(call % 2)),
                         traces::CallRecord::Type::complete});
  std::ranges::shuffle(records, std::mt19937{1});
  for (const auto& record : records)
    log.add(record);
  Imported trace;
  while (const auto batch = log.next(trace.heard))
    trace.take(*batch);
  CHECK(std::ranges::count_if(trace.calls, [](const auto& call) {
          return call.dur == (call.depth == 1 ? 10 : 5);
        }) == 2 * outer);
  CHECK(trace.heard.times(Anomaly::calls_overlapping) == 0);
}

TEST_CASE("trace events: real files give the slices of their oracles") {
  const auto folder = shared_data("calls");
  if (!folder)
    return;
  for (const auto* name :
       {"clang-time-trace/clang14.json", "clang-time-trace/clang19.json",
        "speedscope/chrome116.json", "tc-traceevent/bing-truncated.json",
        "tc-traceevent/main_thread_has_unclosed_slices.json", "tc-traceevent/nanoseconds.json",
        "tc-traceevent/simple-out-of-order.json", "tc-traceevent/stable-diffusion.json"})
    check_against_oracle(*folder / name, Imported{*folder / name});

  // This oracle moves an end before a begin of the same time, so on the two threads with such pairs
  // it gives durations that the file does not hold. In the file's order, all of them nest.
  const Imported mixed{*folder / "tc-traceevent/x_event_trace.json"};
  check_against_oracle(*folder / "tc-traceevent/x_event_trace.json", mixed, "14689,14751,");
  CHECK(mixed.heard.times(Anomaly::calls_overlapping) == 0);
  CHECK(mixed.heard.times(Anomaly::call_ends_unmatched) == 0);

  // This oracle takes thread 0 for thread 1. So it drops the compiler's outermost call, which
  // overlaps thread 1's total of the same name, and hangs the others below that total.
  const auto clang9 = *folder / "clang-time-trace/clang9.json";
  Imported trace{clang9};
  CHECK(std::erase_if(trace.calls, [](auto& call) { return call.name == "ExecuteCompiler"; }) == 1);
  for (auto& call : trace.calls)
    call.tid = std::max(call.tid, 1);
  check_against_oracle(clang9, trace);
}

TEST_CASE("trace events: uftrace's dump gives the calls and times of its own report") {
  const auto folder = shared_data("calls/uftrace");
  if (!folder)
    return;
  const Imported trace{*folder / "uftrace.json"};
  std::map<std::string, std::pair<int, std::int64_t>> ours;
  std::map<int, std::vector<std::string>> callers;
  for (const auto& call : trace.calls) {
    auto& stack = callers[call.tid];
    stack.resize(call.depth - 1);
    if (!stack.empty())
      ours[stack.back()].second -= call.dur;
    stack.push_back(call.name);
    ++ours[call.name].first;
    ours[call.name].second += call.dur;
  }
  decltype(ours) theirs;
  const auto report = content_of(*folder / "uftrace.report.txt");
  for (auto rest = std::string_view{report}.substr(report.find("=\n") + 2); !rest.empty();) {
    auto line = take_until(rest, '\n').substr(12);
    const auto self_ns = traces::parse_microseconds(take_word(line)).value();
    take_word(line);
    const auto calls = parse_number<int>(take_word(line)).value();
    theirs[std::string{trim(line)}] = {calls, self_ns};
  }
  CHECK(ours == theirs);
}

TEST_CASE("trace events: Trace Compass's entries and exits give the calls that it publishes") {
  const auto folder = shared_data("calls/tc-callstack");
  if (!folder)
    return;
  // Only its tests read this XML, so each element becomes the trace event that says the same.
  const auto xml = content_of(*folder / "callstack2.xml");
  std::string json = "[";
  for (auto at = xml.find("<event "); at != std::string::npos; at = xml.find("<event ", at + 1)) {
    const auto value = [&](const std::string& field, const std::string& key) {
      auto rest = std::string_view{xml}.substr(xml.find(key, xml.find(field, at)) + key.size());
      return take_until(rest, '"');
    };
    const bool enters = value("<", "name=\"") == "entry";
    json +=
        fmt::format(R"({{"ph":"{}","ts":{},"pid":{},"tid":{},"name":"{}"}},)", enters ? 'B' : 'E',
                    value("<", "timestamp=\""), value("\"pid\"", "value=\""),
                    value("\"tid\"", "value=\""), enters ? value("\"op\"", "value=\"") : "");
  }
  const auto published = content_of(*folder / "callstack2.published.csv");
  const auto trace = imported(json);
  CHECK(std::ssize(trace.calls) == std::ranges::count(published, '\n') - 1);
  for (const auto& [pid, tid, depth, ts, dur, name] : trace.calls)
    CHECK(published.find(fmt::format("\n{},{},{},{},{},{}\n", pid, tid, depth, ts / 1000,
                                     (ts + dur) / 1000, name)) != std::string::npos);
}

TEST_CASE("trace events: every real file imports") {
  const auto folder = shared_data("calls");
  if (!folder)
    return;
  for (const auto& file : std::filesystem::recursive_directory_iterator{*folder}) {
    if (file.path().extension() != ".json")
      continue;
    INFO(file.path().string());
    const Imported trace{file.path()};
    CHECK(trace.kind == "trace-event");
    CHECK(trace.heard.times(Anomaly::trace_truncated) == 0);
    CHECK((trace.calls.size() + trace.samples.size() > 0) !=
          (file.path().stem() == "chromeos_system_trace"));
  }
}

} // namespace ergon::test
