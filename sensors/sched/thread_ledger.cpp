#include <ergon/sensors/sched/thread_ledger.hpp>

#include <ergon/sensors/sched/kernel_symbols.hpp>
#include <ergon/sensors/sched/state_letter.hpp>

#include <algorithm>

namespace ergon {

namespace {

using EventType = SchedEvent::Type;

/// Sorts runs that are each in order, by merging neighbours until one is left.
void merge_runs(SchedHarvest& harvest) {
  auto& ends = harvest.run_ends;
  ends.insert(ends.begin(), 0);
  const auto at = [&](std::size_t run) {
    return harvest.events.begin() +
           static_cast<std::ptrdiff_t>(ends[std::min(run, ends.size() - 1)]);
  };
  for (std::size_t width = 1; width + 1 < ends.size(); width *= 2)
    for (std::size_t run = 0; run + width + 1 < ends.size(); run += 2 * width)
      std::ranges::inplace_merge(at(run), at(run + width), at(run + 2 * width), {},
                                 &SchedEvent::ts);
}

/// /proc says R both of a running and of a runnable thread, and was read a moment late. The
/// thread's first event tells what it was really doing.
void correct_found(SchedEvent& found, const SchedEvent& first) {
  if (first.type == EventType::switched && first.tid == found.tid)
    found = SchedEvent::found(found.ts, found.tid, ThreadState::running, first.cpu);
  else if (found.state == ThreadState::running)
    found.state = first.type == EventType::waking ? ThreadState::sleeping : ThreadState::runnable;
}

} // namespace

void ThreadLedger::place(const Process& process) {
  auto rows = row_sets_.of(process.rows);
  if (!rows && !want_all_ && !members_.contains(process.pid))
    return;
  auto& member = members_[process.pid];
  member.rows = std::move(rows);
  member.heirs = row_sets_.of(process.heirs);
  joined_.push_back(process.pid);
  placed_ = true;
}

void ThreadLedger::set_process(Thread& thread, int pid) {
  if (const auto old = members_.find(thread.pid); thread.pid != pid && old != members_.end())
    --old->second.threads;
  auto& member = members_[pid];
  member.threads += std::exchange(thread.pid, pid) != pid ? 1 : 0;
  thread.rows = member.rows;
  thread.wanted = want_all_ || member.rows;
}

inline ThreadLedger::Thread& ThreadLedger::thread(int tid) {
  if (auto* known = threads_.find(tid)) [[likely]]
    return *known;
  auto& added = threads_[tid];
  set_process(added, procfs_.process_of(tid).value_or(0));
  if (auto status = procfs_.thread_status(tid))
    added.name = std::move(status->comm);
  return added;
}

void ThreadLedger::take_note(const ThreadNote& note) {
  const auto* creator = note.creator != 0 ? &thread(note.creator) : nullptr;
  // The back ends that look at /proc can miss a short-lived process altogether.
  if (creator != nullptr && !members_.contains(note.pid)) {
    const auto heirs = members_[creator->pid].heirs;
    members_[note.pid] = {heirs, heirs};
  }
  auto& noted = threads_[note.tid];
  set_process(noted, note.pid);
  noted.reported = noted.reported || creator != nullptr;
  if (!note.name.empty() || creator != nullptr)
    noted.name = note.name.empty() ? creator->name : note.name;
  noted.exiting = note.exiting;
  if (note.exiting)
    ending_next_.push_back(note.tid);
  else if (std::exchange(noted.told, false))
    renamed_.push_back(note.tid);
}

void ThreadLedger::update_membership(SchedBatch& batch) {
  for (auto& [tid, thread] : threads_) {
    if (thread.rows == members_[thread.pid].rows)
      continue;
    set_process(thread, thread.pid);
    if (!thread.wanted && std::exchange(thread.open, false))
      batch.events.push_back(SchedEvent::ended(batch.begin_ns, tid));
    if (std::exchange(thread.told, false) && thread.open)
      renamed_.push_back(tid);
  }
}

void ThreadLedger::add_found(const SchedHarvest& harvest, SchedBatch& batch) {
  TidTable<SchedEvent*> unsure;
  std::size_t unsure_count = 0;
  for (auto& found : found_)
    if (found.type == EventType::found)
      unsure_count += std::exchange(unsure[found.tid], &found) == nullptr ? 1U : 0U;
  for (auto event = harvest.events.begin(); event != harvest.events.end() && unsure_count > 0;
       ++event) {
    const bool switched = event->type == EventType::switched;
    for (const int tid : {event->tid, switched ? event->other : 0}) {
      auto* found = switched || event->type == EventType::waking ? unsure.find(tid) : nullptr;
      if (found == nullptr || *found == nullptr)
        continue;
      correct_found(*std::exchange(*found, nullptr), *event);
      --unsure_count;
    }
  }
  for (auto found : std::exchange(found_, {})) {
    found.ts = batch.begin_ns;
    if (keep(found, batch))
      batch.events.push_back(found);
  }
}

inline void ThreadLedger::tell(int tid, Thread& thread, SchedBatch& batch) {
  if (!std::exchange(thread.told, true)) [[unlikely]]
    batch.threads.push_back({tid, thread.pid, thread.name, thread.rows});
}

inline bool ThreadLedger::admit(int tid, SchedBatch& batch) {
  auto* admitted = tid != 0 ? &thread(tid) : nullptr;
  if (admitted == nullptr || !admitted->wanted)
    return false;
  tell(tid, *admitted, batch);
  return true;
}

inline bool ThreadLedger::keep_switch(SchedEvent& event, SchedBatch& batch) {
  if (!admit(event.tid, batch)) {
    event.tid = 0;
    event.state = ThreadState::runnable;
  } else if (auto& left = thread(event.tid); group_of(event.state) == StateGroup::ended) {
    left.open = false;
    left.exiting = true;
    ending_.push_back(event.tid);
  } else {
    left.open = true;
  }
  if (admit(event.other, batch))
    thread(event.other).open = true;
  else
    event.other = 0;
  return event.tid != 0 || event.other != 0;
}

inline bool ThreadLedger::keep(SchedEvent& event, SchedBatch& batch) {
  if (event.type == EventType::switched)
    return keep_switch(event, batch);
  if (event.type == EventType::ended) {
    thread(event.tid).exiting = true;
    ending_.push_back(event.tid);
    return std::exchange(thread(event.tid).open, false);
  }
  if (!admit(event.tid, batch))
    return false;
  if (event.type != EventType::reason && event.other != 0)
    tell(event.other, thread(event.other), batch);
  if (event.type != EventType::created && event.type != EventType::found)
    return true;
  // An exec says that its thread is running, but not where. That is news only of a new member.
  return !std::exchange(thread(event.tid).open, true) || event.cpu >= 0;
}

void ThreadLedger::forget_ended(SchedBatch& batch) {
  for (const int tid : ending_) {
    const auto* ended = threads_.find(tid);
    if (ended == nullptr || !ended->exiting)
      continue;
    // A thread can wait long on its way out, as for the disk.
    if (const auto status = ended->open ? procfs_.thread_status(tid) : std::nullopt;
        status && group_of(state_of_letter(status->state)) != StateGroup::ended) {
      ending_next_.push_back(tid);
      continue;
    }
    if (ended->open)
      batch.events.push_back(SchedEvent::ended(batch.end_ns, tid));
    if (--members_[ended->pid].threads <= 0)
      members_.erase(ended->pid);
    threads_.erase(tid);
  }
  ending_ = std::exchange(ending_next_, {});
}

void ThreadLedger::sift(SchedHarvest& harvest, std::int64_t shift_ns, SchedBatch& batch) {
  merge_runs(harvest);
  batch.events.reserve(harvest.events.size() + found_.size() + 1);
  for (const auto& note : harvest.notes)
    take_note(note);
  if (std::exchange(placed_, false))
    update_membership(batch);
  for (const int tid : std::exchange(renamed_, {}))
    tell(tid, thread(tid), batch);
  if (!found_.empty())
    add_found(harvest, batch);
  for (auto event : harvest.events) {
    // An event that was being written while the previous batch was cut is a moment too old.
    event.ts = std::clamp(event.ts + shift_ns, batch.begin_ns, batch.end_ns);
    if (keep(event, batch))
      batch.events.push_back(event);
  }
  if (harvest.lost > 0)
    batch.events.push_back(SchedEvent::lost(batch.end_ns, harvest.lost));
  forget_ended(batch);
}

void ThreadLedger::look_at(int tid, Thread& thread) {
  const auto status = procfs_.thread_status(tid);
  const auto state = status ? state_of_letter(status->state) : ThreadState::dead;
  if (group_of(state) == StateGroup::ended) {
    thread.exiting = true;
    ending_next_.push_back(tid);
    return;
  }
  const bool runs = state == ThreadState::runnable;
  found_.push_back(SchedEvent::found(0, tid, runs ? ThreadState::running : state, status->cpu));
  const auto function = runs ? "" : procfs_.wait_function(tid);
  if (!function.empty())
    found_.push_back(SchedEvent::reason(0, tid, IoWait::unknown,
                                        functions_.id_of(plain_function_name(function))));
}

void ThreadLedger::adopt(SchedSource& source, Diagnostics& diagnostics) {
  const bool again = std::exchange(distrusted_, false);
  for (const auto& [pid, member] : members_)
    if (again && pid != 0)
      joined_.push_back(pid);
  for (auto& [tid, thread] : threads_)
    if (again && thread.open)
      look_at(tid, thread);
  std::ranges::sort(joined_);
  joined_.erase(std::unique(joined_.begin(), joined_.end()), joined_.end());
  for (const int pid : std::exchange(joined_, {})) {
    const auto member = members_.find(pid);
    if (member == members_.end())
      continue;
    for (const int tid :
         want_all_ || member->second.rows ? procfs_.threads(pid) : std::vector<int>{}) {
      auto& adopted = thread(tid);
      adopted.reported = adopted.reported || source.follow(tid, diagnostics);
      if (adopted.reported && !adopted.open)
        look_at(tid, adopted);
    }
    if (members_[pid].threads <= 0)
      members_.erase(pid);
  }
  row_sets_.forget_unused();
}

} // namespace ergon
