#include <ergon/formulas/calls/running_clock.hpp>

#include <algorithm>

namespace ergon {

void RunningClock::add(const StateRow& row, std::int64_t now_ns) {
  const Turn turn{std::max(row.ts, end_ns_), row.dur < 0 ? now_ns : row.ts + row.dur, total_ns_};
  if (turn.end_ns <= turn.begin_ns)
    return;
  turns_.push_back(turn);
  total_ns_ += turn.end_ns - turn.begin_ns;
  end_ns_ = turn.end_ns;
}

RunningClock::Turns::const_iterator RunningClock::first_ending_after(std::int64_t ns) const {
  return std::ranges::upper_bound(turns_, ns, {}, &Turn::end_ns);
}

std::int64_t RunningClock::reading(Turns::const_iterator turn, std::int64_t ns) const {
  return turn == turns_.end() ? total_ns_
                              : turn->earlier_ns + (std::max(ns, turn->begin_ns) - turn->begin_ns);
}

void RunningClock::forget_before(std::int64_t ns) {
  turns_.erase(turns_.begin(), first_ending_after(ns));
}

std::int64_t RunningClock::at(std::int64_t ns) const {
  return reading(first_ending_after(ns), ns);
}

void RunningClock::read(std::span<const CallEvent> events,
                        std::vector<std::int64_t>& cpu_ns) const {
  cpu_ns.resize(events.size());
  auto turn = events.empty() ? turns_.end() : first_ending_after(events.front().ts);
  for (std::size_t i = 0; i < events.size(); ++i) {
    while (turn != turns_.end() && turn->end_ns <= events[i].ts)
      ++turn;
    cpu_ns[i] = reading(turn, events[i].ts);
  }
}

} // namespace ergon
