#include <ergon/formulas/threads/thread_times.hpp>

#include <algorithm>

namespace ergon {

namespace {

template <class Tally>
void add_tally(Tally& sum, const Tally& more) {
  std::ranges::transform(sum, more, sum.begin(), std::plus{});
}

} // namespace

ThreadTimes::ThreadTimes()
    : threads_column_{make_column({Section::field, "threads", "", Total::mean})} {
  constexpr std::array names{"running", "runnable", "sleeping", "blocked", "io_wait", "unknown"};
  for (std::size_t field = 0; field < fields; ++field)
    columns_[field] = make_column({Section::field, std::string{names[field]} + "_seconds", "s"});
}

inline void ThreadTimes::credit(const StateRow& row, std::int64_t end_ns, const SchedBatch& batch) {
  auto& thread = threads_[row.tid];
  const auto begin_ns = std::max(row.ts, batch.begin_ns);
  if (std::exchange(thread.in_gap, false))
    thread.tally[unknown] += begin_ns - thread.credited_ns;
  thread.credited_ns = begin_ns;
  const auto ns = std::max<std::int64_t>(end_ns - begin_ns, 0);
  switch (group_of(row.state)) {
  case StateGroup::running: thread.tally[running] += ns; break;
  case StateGroup::runnable: thread.tally[runnable] += ns; break;
  case StateGroup::sleeping: thread.tally[sleeping] += ns; break;
  case StateGroup::blocked:
    thread.tally[blocked] += ns;
    thread.tally[io_wait] += row.io_wait == IoWait::yes ? ns : 0;
    break;
  case StateGroup::unknown: thread.tally[unknown] += ns; break;
  case StateGroup::ended: ended_.push_back(row.tid); break;
  }
}

inline void ThreadTimes::credit_final(const StateRow& row, const SchedBatch& batch) {
  credit(row, row.ts + row.dur, batch);
  if (row.dur < 0 && group_of(row.state) != StateGroup::ended)
    threads_[row.tid].in_gap = true;
}

void ThreadTimes::take(const SchedBatch& batch) {
  for (const auto& thread : batch.threads)
    if (thread.rows || threads_.find(thread.tid) != nullptr)
      threads_[thread.tid].rows = thread.rows;
  // Rows are made and used in steps that fit the CPU's cache.
  constexpr std::size_t step = 512;
  for (std::span rest{batch.events}; !rest.empty();) {
    const auto events = rest.first(std::min(step, rest.size()));
    rest = rest.subspan(events.size());
    final_rows_.clear();
    tracker_.feed(events, final_rows_);
    for (const auto& row : final_rows_)
      credit_final(row, batch);
    for (const auto& event : events)
      if (event.type == SchedEvent::Type::ended)
        ended_.push_back(event.tid);
  }
  const auto pending = tracker_.pending();
  for (const auto& row : pending)
    credit(row, row.dur < 0 ? batch.end_ns : row.ts + row.dur, batch);
  gather(pending);
}

void ThreadTimes::gather(std::span<const StateRow> pending) {
  for (auto& [tid, thread] : threads_) {
    add_tally(tallies_[thread.rows], std::exchange(thread.tally, {}));
    thread.in_gap = false;
  }
  for (const int tid : std::exchange(ended_, {}))
    if (!std::ranges::binary_search(pending, tid, {}, &StateRow::tid))
      threads_.erase(tid);
}

std::vector<ThreadTimes::Tally> ThreadTimes::sum_by_row(const Frame& frame) {
  if (frame.shared_rows() != placed_rows_) {
    places_.clear();
    placed_rows_ = frame.shared_rows();
    for (std::size_t row = first_target_row; row < placed_rows_->size(); ++row)
      places_[{frame.rows()[row].kind, frame.rows()[row].name}] = row;
  }
  std::vector<Tally> sums(frame.rows().size());
  for (const auto& [rows, tally] : std::exchange(tallies_, {})) {
    add_tally(sums[machine_row], tally);
    add_tally(sums[rows ? targets_row : other_row], tally);
    for (const auto& row : rows ? std::span{*rows} : std::span<const Row>{})
      if (const auto place = places_.find({row.kind, row.name}); place != places_.end())
        add_tally(sums[place->second], tally);
  }
  return sums;
}

void ThreadTimes::apply(Frame& frame, Diagnostics& diagnostics) {
  std::int64_t covered_ns = 0;
  for (const auto& batch : frame.scheduling) {
    take(*batch);
    covered_ns += batch->end_ns - batch->begin_ns;
  }
  const auto before = std::exchange(counted_, tracker_.counts());
  diagnostics.count(Anomaly::thread_state_gaps, counted_.gaps - before.gaps);
  diagnostics.count(Anomaly::spurious_wakings, counted_.spurious_wakings - before.spurious_wakings);

  const auto threads = frame.put(threads_column_);
  std::array<std::span<Figure>, fields> figures;
  std::ranges::transform(columns_, figures.begin(),
                         [&](auto& column) { return frame.put(column); });
  const auto sums = sum_by_row(frame);
  if (covered_ns <= 0)
    return;
  const auto& batch = *frame.scheduling.back();
  const auto marks = counted_.events_lost != before.events_lost ? Mark::partial : Mark::none;
  const auto processes = frame.find(Section::reading, columns::processes);
  for (std::size_t row = 0; row < sums.size(); ++row) {
    const auto& sum = sums[row];
    const auto all_ns = sum[running] + sum[runnable] + sum[sleeping] + sum[blocked] + sum[unknown];
    const bool unfollowed = all_ns == 0 && !processes.empty() && processes[row].value != 0;
    if (row == targets_row || row >= first_target_row ? unfollowed : !batch.whole_machine)
      continue;
    threads[row] = {static_cast<double>(all_ns) / static_cast<double>(covered_ns)};
    for (std::size_t field = 0; field < fields; ++field)
      figures[field][row] = {static_cast<double>(sum[field]) / 1e9, marks};
    if (batch.switches_only) {
      figures[runnable][row].marks |= Mark::partial;
      figures[unknown][row].value += figures[sleeping][row].value + figures[blocked][row].value;
      figures[sleeping][row] = figures[blocked][row] = figures[io_wait][row] = {};
    }
  }
}

} // namespace ergon
