#include <ergon/formulas/calls/live_calls.hpp>

#include <algorithm>

namespace ergon {

void LiveCalls::place(std::span<const ThreadInfo> threads) {
  for (const auto& thread : threads) {
    if (thread.rows)
      accounts_[thread.tid] = ledger_.account_of(*thread.rows);
    else
      accounts_.erase(thread.tid);
  }
}

CallLedger::Account LiveCalls::account_of(int tid) {
  const auto* account = accounts_.find(tid);
  return account != nullptr ? *account : ledger_.account_of({});
}

LiveCalls::Clocks LiveCalls::running_clocks(const SchedBatches& batches) {
  Clocks clocks;
  if (batches.empty() || sampled_.value_or(false))
    return clocks;
  scheduled_ = true;
  std::vector<StateRow> rows;
  for (const auto& batch : batches)
    tracker_.feed(batch->events, rows);
  std::erase_if(rows, [](const StateRow& row) { return row.dur < 0; });
  std::ranges::copy(tracker_.pending(), std::back_inserter(rows));
  for (const auto& row : rows)
    if (row.state == ThreadState::running)
      clocks[row.tid].add(row, batches.back()->end_ns);
  return clocks;
}

void LiveCalls::add_slice(const ThreadCalls& calls, std::optional<std::int64_t> until_ns,
                          Clocks& clocks) {
  auto& position = positions_[{calls.pid, calls.tid}];
  if (position.open.empty())
    position = {calls.events.front().ts};
  const auto& running = clocks[calls.tid];
  const bool by_states = scheduled_ && !own_clock_;
  if (by_states) {
    running.read(calls.events, cpu_ns_);
    position.cpu_ns = running.at(position.ts);
  }
  auto& slice = builder_.build(position, calls.events, by_states ? cpu_ns_ : calls.cpu_ns);
  // A CPU clock of its own is next read at the next event, which puts this estimate right.
  if (until_ns)
    builder_.extend(position, *until_ns,
                    position.cpu_ns + running.at(*until_ns) - running.at(position.ts));
  slice.has_cpu = own_clock_ || scheduled_;
  slice.probe = probe_;
  ledger_.add(slice, account_of(calls.tid));
}

void LiveCalls::add_calls(const CallBatch& batch, Clocks& clocks) {
  probe_ = {batch.probe_inside_ns, batch.probe_outside_ns};
  for (const auto& calls : batch.calls) {
    if (calls.events.empty())
      continue;
    if (!calls.cpu_ns.empty() && calls.cpu_ns.size() != calls.events.size())
      throw Error{"a thread's calls have the CPU time of only some of their events"};
    own_clock_ = !calls.cpu_ns.empty();
    add_slice(calls, std::nullopt, clocks);
  }
}

void LiveCalls::add(const Frame& frame) {
  for (const auto& batch : frame.scheduling)
    place(batch->threads);
  auto clocks = running_clocks(frame.scheduling);
  for (const auto& batch : frame.calls) {
    names_.add(*batch);
    place(batch->threads);
    if (!sampled_ && !(batch->calls.empty() && batch->samples.empty()))
      sampled_ = batch->calls.empty();
    if (!sampled_.value_or(true))
      add_calls(*batch, clocks);
    else
      for (const auto& sample : batch->samples)
        ledger_.add(sample, account_of(sample.tid));
  }
  std::erase_if(positions_, [](const auto& entry) { return entry.second.open.empty(); });
  if (!frame.calls.empty())
    for (const auto& [thread, position] : positions_)
      add_slice({thread.first, thread.second}, frame.calls.back()->end_ns, clocks);
  ledger_.settle(frame);
}

CallTree LiveCalls::tree(std::optional<CallClock> clock) const {
  return ledger_.tree(clock.value_or(own_clock_ ? CallClock::cpu : CallClock::wall));
}

} // namespace ergon
