#include <ergon/formulas/threads/thread_tracker.hpp>

#include <algorithm>

namespace ergon {

namespace {

bool is_wait(ThreadState state) {
  return group_of(state) != StateGroup::running && group_of(state) != StateGroup::runnable;
}

void hand_out(StateRow& row, std::vector<StateRow>& rows) {
  if (row.tid == 0)
    return;
  rows.push_back(row);
  row.tid = 0;
}

void close_at(StateRow& row, std::int64_t ts) {
  row.dur = std::max<std::int64_t>(ts - row.ts, 0);
}

} // namespace

ThreadTracker::ThreadTracker(std::span<const StateRow> pending) {
  for (const auto& row : pending)
    (row.dur < 0 ? threads_[row.tid].open : threads_[row.tid].wait) = row;
}

inline void ThreadTracker::leave(const SchedEvent& event, std::vector<StateRow>& rows) {
  auto& [open, wait] = threads_[event.tid];
  if (open.state == ThreadState::running)
    close_at(open, event.ts);
  else if (open.tid != 0)
    ++counts_.gaps;
  hand_out(wait, rows);
  hand_out(open, rows);
  open = {.ts = event.ts, .tid = event.tid, .state = event.state};
  if (group_of(event.state) == StateGroup::ended) {
    hand_out(open, rows);
    threads_.erase(event.tid);
  }
}

inline void ThreadTracker::enter(const SchedEvent& event, std::vector<StateRow>& rows) {
  auto& [open, wait] = threads_[event.other];
  if (open.tid != 0 && open.state == ThreadState::running)
    ++counts_.gaps;
  close_at(open, event.ts);
  hand_out(wait, rows);
  hand_out(open, rows);
  open = {.ts = event.ts, .tid = event.other, .cpu = event.cpu};
}

inline void ThreadTracker::wake(const SchedEvent& event, std::vector<StateRow>& rows) {
  auto* thread = threads_.find(event.tid);
  if (thread == nullptr || thread->open.state == ThreadState::running ||
      thread->open.state == ThreadState::runnable) {
    ++counts_.spurious_wakings;
    return;
  }
  auto& [open, wait] = *thread;
  close_at(open, event.ts);
  hand_out(wait, rows);
  if (is_wait(open.state))
    wait = open;
  else
    hand_out(open, rows);
  open = {
      .ts = event.ts, .tid = event.tid, .waker_tid = event.other, .state = ThreadState::runnable};
}

inline void ThreadTracker::explain(const SchedEvent& event) {
  auto* thread = threads_.find(event.tid);
  if (thread == nullptr)
    return;
  auto& row = is_wait(thread->open.state) ? thread->open : thread->wait;
  row.io_wait = event.io_wait;
  row.blocked_function = event.other;
}

void ThreadTracker::restart(const SchedEvent& event, std::vector<StateRow>& rows) {
  auto& [open, wait] = threads_[event.tid];
  const bool created = event.type == SchedEvent::Type::created;
  // If a new thread's tid is in use, the end of the old one was lost.
  if (created && open.tid != 0)
    ++counts_.gaps;
  else
    close_at(open, event.ts);
  hand_out(wait, rows);
  hand_out(open, rows);
  const auto state = created ? ThreadState::runnable : event.state;
  open = {.ts = event.ts,
          .tid = event.tid,
          .waker_tid = created ? event.other : unknown_tid,
          .cpu = state == ThreadState::running ? event.cpu : std::int16_t{-1},
          .state = state};
  if (event.type == SchedEvent::Type::ended || group_of(state) == StateGroup::ended)
    threads_.erase(event.tid);
}

void ThreadTracker::feed(std::span<const SchedEvent> events, std::vector<StateRow>& rows) {
  using Type = SchedEvent::Type;
  for (const auto& event : events) {
    if (event.type == Type::switched) {
      if (event.tid != 0)
        leave(event, rows);
      if (event.other != 0)
        enter(event, rows);
    } else if (event.type == Type::waking) {
      wake(event, rows);
    } else if (event.type == Type::reason) {
      explain(event);
    } else if (event.type == Type::lost) {
      counts_.events_lost += static_cast<std::uint64_t>(event.other);
    } else if (event.tid != 0) {
      restart(event, rows);
    }
  }
}

std::vector<StateRow> ThreadTracker::pending() const {
  std::vector<StateRow> rows;
  for (auto [tid, thread] : threads_) {
    hand_out(thread.wait, rows);
    hand_out(thread.open, rows);
  }
  std::ranges::stable_sort(rows, {}, &StateRow::tid);
  return rows;
}

} // namespace ergon
