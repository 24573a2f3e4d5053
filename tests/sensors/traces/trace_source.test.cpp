#include <ergon/sensors/traces/trace_source.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/bus/text.hpp>
#include <ergon/formulas/threads/thread_tracker.hpp>
#include <ergon/sensors/traces/event_window.hpp>
#include <ergon/tests/support/process.hpp>
#include <ergon/tests/support/property.hpp>
#include <ergon/tests/support/support.hpp>

#include <algorithm>
#include <fmt/format.h>
#include <map>
#include <set>

namespace ergon {

namespace {

using enum ThreadState;

struct Trace {
  explicit Trace(const std::filesystem::path& path) {
    TraceSource source{{path}};
    while (const auto frame = source.next(heard)) {
      if (frame->scheduling.empty())
        continue;
      const auto& batch = *frame->scheduling[0];
      events.insert(events.end(), batch.events.begin(), batch.events.end());
      for (const auto& thread : batch.threads)
        threads[thread.tid] = thread;
      functions = *batch.functions;
    }
    kind = source.kind();
  }

  [[nodiscard]] auto count(SchedEvent::Type type) const {
    return std::ranges::count(events, type, &SchedEvent::type);
  }

  test::Heard heard;
  std::vector<SchedEvent> events;
  std::map<int, ThreadInfo> threads;
  std::vector<std::string> functions;
  std::string kind;
};

Trace trace_of(std::string_view text) {
  return Trace{test::Scratch{}.write("trace", text)};
}

std::string switch_line(std::string_view time, int prev, std::string_view state, int next) {
  return fmt::format(
      "             app-{1}     [001] d..2. {0}: sched_switch: prev_comm=app prev_pid={1} "
      "prev_prio=120 prev_state={2} ==> next_comm=db next_pid={3} next_prio=120\n",
      time, prev, state, next);
}

/// A row as an oracle has it, with its times rounded to the microseconds of the trace.
std::string oracle_line(std::int64_t ts, std::int64_t dur, std::string_view rest) {
  return fmt::format("{},{},{}", (ts + 500) / 1000, dur < 0 ? -1 : (dur + 500) / 1000, rest);
}

/// The oracles ignore sched_wakeup and new tasks, and open a row when an unseen thread is woken.
std::multiset<std::string> rows_like_the_oracle(const Trace& trace, bool has_waking) {
  std::vector<SchedEvent> events;
  std::set<int> seen;
  for (const auto& event : trace.events) {
    if (event.type == SchedEvent::Type::switched)
      seen.insert({event.tid, event.other});
    if (event.type == SchedEvent::Type::waking && has_waking)
      events.push_back(seen.insert(event.tid).second
                           ? SchedEvent::created(event.ts, event.tid, event.other)
                           : event);
    else if (event.type != SchedEvent::Type::waking && event.type != SchedEvent::Type::created)
      events.push_back(event);
  }
  ThreadTracker tracker;
  std::vector<StateRow> rows;
  tracker.feed(events, rows);
  std::ranges::copy(tracker.pending(), std::back_inserter(rows));
  const auto known = [](int number) { return number < 0 ? "" : std::to_string(number); };
  std::multiset<std::string> lines;
  for (const auto& row : rows)
    lines.insert(
        oracle_line(row.ts, row.dur,
                    fmt::format("{},{},{},{},{},{}", row.tid, to_string(row.state), known(row.cpu),
                                known(static_cast<int>(row.io_wait) - 1),
                                trace.functions[static_cast<std::size_t>(row.blocked_function)],
                                known(row.waker_tid))));
  return lines;
}

std::multiset<std::string> rows_of_the_oracle(const std::filesystem::path& trace) {
  auto text = test::content_of(trace.parent_path() / "oracle" /
                               (trace.filename().string() + ".thread_state.csv"));
  std::erase(text, '"');
  std::string_view rest = text;
  take_until(rest, '\n');
  std::multiset<std::string> lines;
  while (!rest.empty()) {
    auto line = take_until(rest, '\n');
    const auto ts = parse_number<std::int64_t>(take_until(line, ',')).value();
    const auto dur = parse_number<std::int64_t>(take_until(line, ',')).value();
    lines.insert(oracle_line(ts, dur, line));
  }
  return lines;
}

} // namespace

TEST_CASE("traces: every dialect of a switch gives the same event") {
  const std::string keyed = "prev_comm=app prev_pid=7 prev_prio=120 prev_state=S ==> next_comm=db "
                            "next_pid=9 next_prio=-1";
  for (const auto& [kind, text] : std::vector<std::pair<std::string, std::string>>{
           {"ftrace", "     app-7     [002] d..2.  5.000250: sched_switch: " + keyed},
           {"ftrace",
            "\xef\xbb\xbf<...>-7 (    6) [002] d..2 5.000250: sched_switch: " + keyed + "\r\n"},
           {"ftrace",
            "TRACE:\n# tracer: nop\n  app-7 (-------) [002] 5.000250000: sched_switch: " + keyed},
           {"ftrace", "     app-7         2d..2. 5000250us+: sched_switch: " + keyed},
           {"ftrace", "<!DOCTYPE html>\n" + switch_line("1.0", 1, "S", 2) +
                          "<script class=\"trace-data\" type=\"application/text\">\n"
                          "     app-7 [002] 5.000250: sched_switch: " +
                          keyed + "\n</script>\n</html>"},
           {"trace-cmd",
            "cpus=4\n     app-7 [002] 5.000250: sched_switch:    app:7 [120] S ==> db:9 [120]\n"},
           {"trace-cmd", "cpus=4\n     app-7 [002] 5.000250: sched_switch:  prev_comm=app "
                         "prev_pid=7 prev_prio=120 "
                         "prev_state=1 next_comm=db next_pid=9 next_prio=120\n"},
           {"perf script", "     app     7 [002] 5.000250: sched:sched_switch: " + keyed +
                               "\n\tffff schedule ([k])\n"},
           {"perf script",
            "app 6/7 [002] 5.000250:  1 sched:sched_switch: app:7 [120] S ==> db:9 [120]\n"},
           {"perf script", "     :-1    -1 [002] 5.000250: sched:sched_switch: " + keyed}}) {
    INFO(text);
    const auto trace = trace_of(text);
    CHECK(trace.kind == kind);
    CHECK(trace.events == std::vector{SchedEvent::switched(5'000'250'000, 2, 7, sleeping, 9)});
    CHECK(trace.threads.at(7).name == "app");
    CHECK(trace.threads.at(9).name == "db");
    CHECK(trace.heard.times(Anomaly::trace_truncated) == 0);
  }
}

TEST_CASE("traces: names may hold spaces, colons, arrows and the format's own words") {
  for (const std::string name : {"Web Content", "kworker/0:1-mm", "a ==> b", "a-1 [003] 4.5: ",
                                 "a prev_pid=1", "a pid=1 prio=2", "(sd-pam)", "a next_pid=3 "}) {
    INFO(name);
    const auto trace = trace_of(fmt::format(
        "{0:>16}-7 (6) [000] .... 1.000000: sched_waking: comm={0} pid=8 prio=120 target_cpu=000\n"
        "{0:>16}-7 [000] 2.000000: sched_switch: prev_comm={0} prev_pid=7 prev_prio=1 prev_state=D "
        "==> next_comm={0} next_pid=9 next_prio=1\n"
        "{0:>16} 10 [000] 3.000000: sched:sched_switch: {0}:10 [120] R ==> {0}:11 [120]\n",
        name));
    CHECK(trace.events == std::vector{SchedEvent::waking(1'000'000'000, 8, 7),
                                      SchedEvent::switched(2'000'000'000, 0, 7, blocked, 9),
                                      SchedEvent::switched(3'000'000'000, 0, 10, runnable, 11)});
    for (const int tid : {7, 8, 9, 10, 11})
      CHECK(trace.threads.at(tid).name == name);
    CHECK(trace.threads.at(7).pid == 6);
  }
}

TEST_CASE("traces: states are read as letters, and as the bits of old and new kernels") {
  std::string text;
  for (const auto* state :
       {"R+", "D|K", "D|N", "I", "t", "1024", "130", "1026", "64", "256", "128", "64", "W"})
    text += switch_line("1.000000", 1, state, 2);
  std::string read;
  for (const auto& event : trace_of(text).events)
    read += std::string{to_string(event.state)} + ' ';
  CHECK(read == "R+ DK I I t R+ DK I x R+ I P I ");
}

TEST_CASE("traces: sched_wakeup counts only where there is no sched_waking") {
  const std::string wakeup =
      "       app-7 [000] 1.000000: sched_wakeup:  db:9 [120] success=1 CPU:002\n";
  CHECK(trace_of(wakeup).events == std::vector{SchedEvent::waking(1'000'000'000, 9, 7)});
  CHECK(trace_of(wakeup + "       app-8 [000] 2.000000: sched_waking: comm=db pid=9 prio=1\n" +
                 wakeup)
            .events == std::vector{SchedEvent::waking(2'000'000'000, 9, 8)});
}

TEST_CASE("traces: disorder, losses, bad lines and a cut end are counted, and the rest loads") {
  const auto cut = switch_line("4.000000", 3, "S", 12345);
  const auto trace =
      trace_of(switch_line("2.000000", 2, "S", 3) + switch_line("1.000000", 1, "S", 2) +
               "CPU:1 [LOST 40 EVENTS]\nCPU:0 [2 EVENTS DROPPED]\n"
               "       app-7 [000] 3.000000: sched_switch: prev_comm=app\n" +
               cut.substr(0, cut.find("345 next_prio")));
  CHECK(trace.events == std::vector{SchedEvent::switched(1'000'000'000, 1, 1, sleeping, 2),
                                    SchedEvent::switched(2'000'000'000, 1, 2, sleeping, 3),
                                    SchedEvent::lost(3'000'000'000, 42)});
  CHECK(trace.heard.times(Anomaly::trace_events_reordered) == 1);
  CHECK(trace.heard.times(Anomaly::sched_events_lost) == 42);
  CHECK(trace.heard.times(Anomaly::trace_lines_skipped) == 1);
  CHECK(trace.heard.times(Anomaly::trace_truncated) == 1);
  CHECK(trace.heard.said("line 5 is the first"));
}

TEST_CASE("traces: gzip is unpacked, whether joined end to end or cut short") {
  std::string text;
  for (int line = 0; line < 3000; ++line)
    text += switch_line(fmt::format("1.{:06}", line), line, "S", line + 1);
  const test::Scratch scratch;
  const auto packed = test::run({"gzip", "-c", scratch.write("trace", text)}).out;
  CHECK(trace_of(packed).events == trace_of(text).events);
  CHECK(trace_of(packed + packed).events.size() == 6000);
  const auto cut = trace_of(packed.substr(0, packed.size() / 2));
  CHECK(cut.events.size() > 1000);
  CHECK(cut.heard.times(Anomaly::trace_truncated) == 1);
}

TEST_CASE("traces: what is no trace is refused, with the remedy") {
  const auto refuses = [](std::string_view text, const char* part) {
    CHECK_THROWS_WITH_AS(trace_of(text), doctest::Contains(part), Error);
  };
  refuses("", "is empty");
  refuses("time,watts\n1,2\n", "holds no event");
  refuses("Step 1\n\tmake -C part\n\tmake install\n", "holds no event");
  refuses(test::content_of("/proc/self/exe").substr(0, 8192), "is binary");
  refuses("main;a 1\rmain;b 2\r", "ends its lines with CR alone");
  refuses("PERFILE2....", "perf script --ns");
  refuses(switch_line("123456789012", 1, "S", 2), "line 1: the trace's clock counts no seconds");
}

TEST_CASE("traces: the window sorts stably, and counts the events beyond its reach") {
  test::check_property([](const std::vector<std::uint8_t>& delays, bool wide) {
    traces::EventWindow window{wide ? 1000U : 4U};
    test::Heard heard;
    std::vector<SchedEvent> sorted;
    int serial = 0;
    for (int lap = 0; lap < 6; ++lap) {
      for (const auto delay : delays) {
        window.add(SchedEvent::waking(serial / 8 + delay / 4, serial, 0));
        ++serial;
        if (!window.full())
          continue;
        std::ranges::copy(window.release(false, heard), std::back_inserter(sorted));
        window.forget_released();
      }
    }
    std::ranges::copy(window.release(true, heard), std::back_inserter(sorted));
    RC_ASSERT(std::ranges::is_sorted(sorted, {},
                                     [](auto& event) { return std::pair{event.ts, event.tid}; }));
    RC_ASSERT(sorted.size() + heard.times(Anomaly::trace_events_late) == 6 * delays.size());
    RC_ASSERT(!wide || sorted.size() == 6 * delays.size());
  });
}

TEST_CASE("traces: real ones give the rows of their oracles") {
  for (const auto* name :
       {"android-pftrace/android_waking.txt", "perfetto-diff-tests/sched_blocked_systrace.systrace",
        "tc-ftrace/atrace-test.txt", "tc-ftrace/ftrace_syscalls.txt",
        "tc-ftrace/trace-android-sched.txt", "tc-ftrace/trace-android-sched-irq.txt",
        "trappy/surfaceflinger.txt"}) {
    const auto path = test::shared_data(std::filesystem::path{"sched"} / name);
    if (!path)
      return;
    const bool has_waking = test::content_of(*path).find("sched_waking:") != std::string::npos;
    const auto ours = rows_like_the_oracle(Trace{*path}, has_waking);
    const auto theirs = rows_of_the_oracle(*path);
    std::vector<std::string> differences;
    std::ranges::set_symmetric_difference(ours, theirs, std::back_inserter(differences));
    INFO(path->string(), ": ", differences.size(), " differ");
    differences.resize(std::min<std::size_t>(differences.size(), 8));
    INFO(fmt::to_string(fmt::join(differences, "\n")));
    CHECK(differences.empty());
    CHECK(ours.size() == theirs.size());
  }
}

TEST_CASE("traces: every real one imports, with all its switches") {
  const auto folder = test::shared_data("sched");
  if (!folder)
    return;
  const std::set<std::filesystem::path> extensions{".txt", ".systrace", ".dump"};
  for (const auto& file : std::filesystem::recursive_directory_iterator{*folder}) {
    if (!extensions.contains(file.path().extension()))
      continue;
    INFO(file.path().string());
    const auto text = test::content_of(file.path());
    long switches = 0;
    for (auto at = text.find("sched_switch:"); at != std::string::npos;
         at = text.find("sched_switch:", at + 1))
      ++switches;
    const Trace trace{file.path()};
    CHECK(trace.count(SchedEvent::Type::switched) == switches);
    CHECK(trace.heard.times(Anomaly::trace_lines_skipped) == 0);
  }
  const Trace plain{*folder / "trappy/raw_trace.report.txt"};
  auto raw = Trace{*folder / "trappy/raw_trace.report-raw.txt"}.events;
  for (auto& event : raw)
    event.state = event.state == preempted ? runnable : event.state;
  CHECK(plain.events == raw);
}

} // namespace ergon
