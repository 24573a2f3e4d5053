#include <ergon/formulas/threads/thread_tracker.hpp>

#include <ergon/formulas/threads/thread_times.hpp>
#include <ergon/tests/support/property.hpp>
#include <ergon/tests/support/support.hpp>

#include <algorithm>
#include <fmt/format.h>

namespace ergon {

namespace {

using Events = std::vector<SchedEvent>;
using enum ThreadState;

constexpr int a = 101;
constexpr int b = 102;
constexpr int c = 103;
constexpr auto sw = SchedEvent::switched;
constexpr auto waking = SchedEvent::waking;
constexpr auto reason = SchedEvent::reason;

std::vector<StateRow> rows_of(std::span<const SchedEvent> events, ThreadTracker& tracker) {
  std::vector<StateRow> rows;
  tracker.feed(events, rows);
  std::ranges::copy(tracker.pending(), std::back_inserter(rows));
  return rows;
}

/// Returns the rows in the order that they opened, as (start,end,thread,state).
std::string states(const Events& events) {
  ThreadTracker tracker;
  auto rows = rows_of(events, tracker);
  std::ranges::stable_sort(rows, {},
                           [](auto& row) { return std::pair{row.ts, row.state == running}; });
  std::string text;
  for (const auto& row : rows) {
    text += fmt::format(
        "({},{},{},{}", row.ts, row.dur < 0 ? "-" : std::to_string(row.ts + row.dur),
        row.tid >= a && row.tid <= c ? std::string(1, static_cast<char>('A' + row.tid - a))
                                     : std::to_string(row.tid),
        to_string(row.state));
    text += row.cpu != (row.state == running ? 0 : -1) ? fmt::format(",cpu {}", row.cpu) : "";
    text += row.waker_tid != unknown_tid ? fmt::format(",waker {}", row.waker_tid) : "";
    text += row.io_wait != IoWait::unknown ? fmt::format(",io {}", row.io_wait == IoWait::yes) : "";
    text += row.blocked_function != 0 ? fmt::format(",in {})", row.blocked_function) : ")";
  }
  return text;
}

/// Plays choices on a scheduler with two CPUs and five threads, which makes no impossible move.
Events schedule(const std::vector<std::uint8_t>& choices) {
  Events events;
  std::array<int, 2> on_cpu{};
  std::array<bool, 6> waits{};
  std::int64_t ts = 0;
  for (const int choice : choices) {
    ts += choice / 64;
    const int tid = choice % 6;
    const int cpu = choice / 8 % 2;
    auto& current = on_cpu[static_cast<std::size_t>(cpu)];
    if (std::exchange(waits[static_cast<std::size_t>(tid)], false)) {
      events.insert(events.end(), {waking(ts, tid, current), reason(ts, tid, IoWait::yes, 1)});
    } else if (tid == 0 || std::ranges::count(on_cpu, tid) == 0) {
      const auto state = std::array{runnable, preempted, sleeping,
                                    blocked}[static_cast<std::size_t>(choice / 16 % 4)];
      waits[static_cast<std::size_t>(current)] = current != 0 && state >= sleeping;
      events.push_back(sw(ts, cpu, std::exchange(current, tid), state, tid));
    }
  }
  return events;
}

/// Counts the rows that reach into their thread's next row, as one that never closed does.
std::uint64_t overlaps(const std::vector<StateRow>& rows) {
  std::uint64_t found = 0;
  std::map<int, std::int64_t> ends;
  for (const auto& row : rows) {
    found += ends[row.tid] > row.ts ? 1U : 0U;
    ends[row.tid] = row.dur < 0 ? std::numeric_limits<std::int64_t>::max() : row.ts + row.dur;
  }
  return found;
}

Frame frame_with(SchedBatch batch) {
  Frame frame;
  frame.set_rows(make_rows({{Kind::app, "db"}, {Kind::app, "web"}}));
  frame.tick.interval_ns = batch.end_ns - batch.begin_ns;
  frame.scheduling = {std::make_shared<const SchedBatch>(std::move(batch))};
  return frame;
}

/// Running, runnable, sleeping, blocked, I/O wait and unknown in nanoseconds, then the threads.
std::string times_of(const Frame& frame, std::size_t row) {
  std::string text;
  for (const std::string name :
       {"running", "runnable", "sleeping", "blocked", "io_wait", "unknown"})
    text += fmt::format("{:.0f} ", frame.at(row, Section::field, name + "_seconds").value * 1e9);
  return text + fmt::format("x{}", frame.at(row, Section::field, "threads").value);
}

RowsPtr apps(std::initializer_list<const char*> names) {
  std::vector<Row> rows;
  for (const auto* name : names)
    rows.push_back({Kind::app, name});
  return std::make_shared<const std::vector<Row>>(rows);
}

} // namespace

TEST_CASE("thread states: a switch opens a row for each thread but the idle one") {
  CHECK(states({sw(10, 0, a, sleeping, b)}) == "(10,-,A,S)(10,-,B,Running)");
  CHECK(states({sw(10, 0, a, runnable, b), sw(20, 0, b, sleeping, a)}) ==
        "(10,20,A,R)(10,20,B,Running)(20,-,B,S)(20,-,A,Running)");
  CHECK(states({sw(10, 0, 0, runnable, a)}) == "(10,-,A,Running)");
}

TEST_CASE("thread states: a waking acts on a known thread that neither runs nor is in R") {
  CHECK(states({waking(10, a, c)}).empty());
  CHECK(states({sw(10, 0, a, sleeping, b), waking(20, a, c)}) ==
        "(10,20,A,S)(10,-,B,Running)(20,-,A,R,waker 103)");
  CHECK(states({sw(10, 0, a, preempted, 0), waking(20, a, c)}) ==
        "(10,20,A,R+)(20,-,A,R,waker 103)");
  CHECK(states({waking(1, 8, 11), sw(2, 0, 11, sleeping, 0), sw(3, 0, 8, sleeping, 0),
                sw(4, 0, 17771, sleeping, 17772), sw(5, 0, 17772, sleeping, 0), waking(6, 18, 0),
                sw(7, 0, 0, runnable, 18)}) ==
        "(2,-,11,S)(3,-,8,S)(4,-,17771,S)(4,5,17772,Running)(5,-,17772,S)(7,-,18,Running)");
  ThreadTracker tracker;
  CHECK(rows_of(Events{sw(1, 0, a, runnable, b), waking(2, a, c), waking(2, b, c), waking(2, c, a)},
                tracker)
            .size() == 2);
  CHECK(tracker.counts().spurious_wakings == 3);
}

TEST_CASE("thread states: a reason goes to the latest wait until the thread runs again") {
  CHECK(states({sw(10, 0, a, sleeping, b), reason(10, a, IoWait::yes, 7)}) ==
        "(10,-,A,S,io true,in 7)(10,-,B,Running)");
  CHECK(states({sw(1, 0, 0, blocked, a), sw(2, 0, a, blocked, 0), reason(2, a, IoWait::no, 0),
                sw(3, 0, 0, blocked, b), sw(4, 0, b, blocked, 0), reason(4, b, IoWait::yes, 0)}) ==
        "(1,2,A,Running)(2,-,A,D,io false)(3,4,B,Running)(4,-,B,D,io true)");
  CHECK(states({sw(1, 0, a, blocked, 0), waking(2, a, 0), reason(2, a, IoWait::yes, 7),
                sw(3, 0, 0, runnable, a), reason(4, a, IoWait::no, 8)}) ==
        "(1,2,A,D,io true,in 7)(2,3,A,R,waker 0)(3,-,A,Running)");
}

TEST_CASE("thread states: where a switch is missing, only a running row is closed") {
  CHECK(states({sw(1, 0, a, sleeping, b), sw(2, 0, a, sleeping, b)}) ==
        "(1,-,A,S)(1,2,B,Running)(2,-,A,S)(2,-,B,Running)");
  CHECK(states({sw(1, 0, c, sleeping, a), sw(2, 1, b, sleeping, a)}) ==
        "(1,-,C,S)(1,2,A,Running)(2,-,B,S)(2,-,A,Running,cpu 1)");
}

TEST_CASE("thread states: threads are created, found and ended") {
  CHECK(states({SchedEvent::created(1, a, c), sw(2, 0, 0, runnable, a), sw(3, 0, a, dead, 0),
                waking(4, a, c)}) == "(1,2,A,R,waker 103)(2,3,A,Running)(3,-,A,X)");
  CHECK(states({SchedEvent::found(1, a, running, 1), SchedEvent::found(2, b, sleeping, 1),
                SchedEvent::ended(5, a)}) == "(1,5,A,Running,cpu 1)(2,-,B,S)");
}

TEST_CASE("thread states: a thread's rows overlap only where events were lost, which is counted") {
  test::check_property(
      [](const std::vector<std::uint8_t>& choices, const std::vector<std::uint8_t>& holes) {
        auto events = schedule(choices);
        ThreadTracker whole;
        RC_ASSERT(overlaps(rows_of(events, whole)) == 0U);
        RC_ASSERT(whole.counts().gaps == 0U);
        for (std::size_t hole = 0; hole < holes.size() / 8 && !events.empty(); ++hole)
          events.erase(events.begin() + holes[hole] % std::ssize(events));
        ThreadTracker holed;
        const auto rows = rows_of(events, holed);
        RC_ASSERT(overlaps(rows) <= holed.counts().gaps);
      });
}

TEST_CASE("thread states: a tracker restored from its pending rows goes on as the first would") {
  test::check_property([](const std::vector<std::uint8_t>& choices, std::uint8_t place) {
    const auto events = schedule(choices);
    const auto middle = place % (events.size() + 1);
    ThreadTracker first;
    std::vector<StateRow> early;
    first.feed(std::span{events}.first(middle), early);
    ThreadTracker restored{first.pending()};
    const auto rest = std::span{events}.subspan(middle);
    const bool same = rows_of(rest, restored) == rows_of(rest, first);
    RC_ASSERT(same);
  });
}

TEST_CASE("thread states: each row's times add up to its threads times the interval") {
  ThreadTimes formula;
  test::Heard heard;
  auto first =
      frame_with({0,
                  100,
                  {SchedEvent::found(0, a, running, 0), SchedEvent::found(0, b, sleeping, 0),
                   waking(10, b, a), sw(30, 0, a, blocked, b), reason(30, a, IoWait::yes, 0)},
                  {{a, 1, "a", apps({"db"})}, {b, 2, "b", apps({"db", "web"})}}});
  formula.apply(first, heard);
  CHECK(times_of(first, first_target_row) == "100 20 10 70 70 0 x2");
  CHECK(times_of(first, first_target_row + 1) == "70 20 10 0 0 0 x1");
  CHECK(times_of(first, targets_row) == "100 20 10 70 70 0 x2");
  CHECK(times_of(first, machine_row) == "nan nan nan nan nan nan xnan");

  auto second = frame_with(
      {100, 200, {waking(120, a, 0), sw(150, 0, b, dead, 0), sw(160, 1, a, sleeping, 0)}});
  formula.apply(second, heard);
  CHECK(times_of(second, first_target_row) == "50 0 40 20 20 40 x1.5");
  CHECK(heard.times(Anomaly::thread_state_gaps) == 1);

  auto third = frame_with({.begin_ns = 200, .end_ns = 300, .switches_only = true});
  formula.apply(third, heard);
  CHECK(times_of(third, first_target_row) == "0 0 nan nan nan 100 x1");
}

} // namespace ergon
