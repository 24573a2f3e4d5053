#pragma once

#include <ergon/bus/calls.hpp>
#include <ergon/tests/recording/recorded.hpp>
#include <ergon/tests/support/results.hpp>

namespace ergon::test {

inline const std::string hostile_name = "=a\"b\\c\nd;e,f\x1b[2J</script>\xff 7";

/// A Unix time that a double cannot hold, so many milliseconds into the recording.
constexpr std::int64_t at_ms(std::int64_t ms) {
  return 1'800'000'000'000'000'007 + ms * 1'000'000;
}

/// Two seconds of a command that used 3 J and then 5 J, with calls, samples and thread states.
///
///     thread 10  main 100-1900 ms { hostile 200-600 { leaf 300-400 }, leaf 1200-1500 }
///     thread 11  open from 1700 ms, which never returns and uses no CPU time
struct EveryKind : Recorded {
  EveryKind() {
    enum : SymbolId { leave, main, hostile, leaf, open };
    const auto rows = make_rows({{Kind::command, "prog --token hunter2"}});
    const auto own_rows = std::make_shared<const std::vector<Row>>(1, rows->back());
    const std::vector<ThreadInfo> threads{{10, 10, "prog", own_rows},
                                          {11, 10, hostile_name, own_rows}};
    const auto events = [](int tid, const std::vector<std::pair<int, SymbolId>>& steps) {
      ThreadCalls calls{10, tid};
      for (const auto& [ms, symbol] : steps) {
        calls.events.push_back({at_ms(ms), symbol});
        calls.cpu_ns.push_back(ms * std::int64_t{1'000'000});
      }
      return calls;
    };
    std::array<CallBatch, 2> calls{
        CallBatch{.symbols = {{"main", "/bin/prog"},
                              {hostile_name, "/lib/\"x\"\n.so"},
                              {"leaf(int)", "/bin/prog"},
                              {"open"}},
                  .stacks = {{0, main}, {1, hostile}, {2, leaf}},
                  .threads = threads,
                  .calls = {events(
                      10, {{100, main}, {200, hostile}, {300, leaf}, {400, leave}, {600, leave}})},
                  .samples = {{at_ms(150), 10, 10, 1, 1, 1000},
                              {at_ms(250), 10, 11, 2, 1, 2000},
                              {at_ms(350), 10, 10, 3, 1, 3000}}},
        CallBatch{.calls = {events(10, {{1200, leaf}, {1500, leave}, {1900, leave}}),
                            events(11, {{1700, open}})},
                  .samples = {{at_ms(1300), 10, 10, 3, 1, 4000}}}};
    using enum ThreadState;
    std::array<SchedBatch, 2> scheduling{
        SchedBatch{.events = {SchedEvent::found(at_ms(0), 10, running, 0),
                              SchedEvent::found(at_ms(0), 11, sleeping, 0),
                              SchedEvent::waking(at_ms(500), 11, 10),
                              SchedEvent::switched(at_ms(550), 1, 0, runnable, 11),
                              SchedEvent::switched(at_ms(700), 1, 11, blocked, 0),
                              SchedEvent::reason(at_ms(700), 11, IoWait::yes, 1)},
                   .threads = threads},
        SchedBatch{.events = {SchedEvent::waking(at_ms(1600), 11, 0),
                              SchedEvent::switched(at_ms(1950), 0, 10, sleeping, 11)}}};
    const auto joules = make_column({Section::field, "joules", "J"});
    const auto seconds = make_column({Section::field, "cpu_seconds", "s"});
    std::vector<Frame> frames(2);
    for (std::size_t i = 0; i < frames.size(); ++i) {
      auto& frame = frames[i];
      frame.tick = {.time_ns = at_ms(i == 0 ? 1000 : 2000), .interval_ns = second_ns};
      frame.set_rows(rows);
      std::ranges::fill(frame.add(joules), Figure{i == 0 ? 3.0 : 5.0, Mark::estimated});
      std::ranges::fill(frame.add(seconds), Figure{1});
      calls.at(i).begin_ns = frame.tick.time_ns - second_ns;
      calls.at(i).end_ns = frame.tick.time_ns;
      frame.calls = {std::make_shared<const CallBatch>(calls.at(i))};
      scheduling.at(i).functions = std::make_shared<const Words>(Words{"", "=folio_wait"});
      frame = with_batch(frame, scheduling.at(i));
    }
    write(frames, {.threads = true});
  }
};

/// Runs the program, checks that it succeeds, and returns its output.
inline std::string output_of(const Words& arguments) {
  const auto outcome = run(ergon_with(arguments));
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);
  return outcome.out;
}

inline std::string export_of(const Recorded& recorded, const std::string& format,
                             const Words& more = {}) {
  return output_of(Words{"export", recorded.path, "--format", format} + more);
}

} // namespace ergon::test
