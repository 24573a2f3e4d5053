#include <ergon/reporters/reports/thread_summary.hpp>

#include <ergon/recording/frames/frame_blocks.hpp>
#include <ergon/recording/threads/event_reader.hpp>
#include <ergon/reporters/reports/running_energy.hpp>
#include <ergon/reporters/reports/state_tally.hpp>

#include <algorithm>

namespace ergon {

using namespace recording;

namespace {

TimeRange common_part(TimeRange a, TimeRange b) {
  return {std::max(a.first_ns, b.first_ns), std::min(a.last_ns, b.last_ns)};
}

/// How much of a row lies in a range. A row that is still open lasts to the range's end.
std::int64_t ns_within(const StateRow& row, TimeRange range) {
  const auto part = common_part({row.ts, row.dur < 0 ? range.last_ns : row.ts + row.dur}, range);
  return part.last_ns > part.first_ns ? part.last_ns - part.first_ns : 0;
}

template <class Item, class Key>
void keep_greatest(std::vector<Item>& items, std::size_t most, Key key) {
  std::ranges::stable_sort(items, std::greater{}, key);
  items.resize(std::min(items.size(), most));
}

class ThreadSummariser {
public:
  ThreadSummariser(const Reader& reader, TimeRange range, std::size_t top)
      : reader_{reader}, range_{range}, top_{top} {}

  void play();
  void fill(ThreadSummary& summary);

private:
  struct Application {
    StateTally tally;
    std::int64_t threads = 0;
    Figure joules;

    void add(const StateTally& thread, Figure share) {
      tally.add(thread);
      ++threads;
      joules.marks |= share.known() ? share.marks : Mark::partial;
      if (share.known())
        joules.value = (joules.known() ? joules.value : 0) + share.value;
    }
  };

  void take(std::span<const StateRow> rows);
  void tally(const StateRow& row, std::size_t thread);
  void note_running(const StateRow& row, std::size_t thread);
  [[nodiscard]] std::vector<Row> applications_of(std::size_t position);
  [[nodiscard]] ThreadTotals totals_of(StateTally& tally, const Row& application) const;

  const Reader& reader_;
  TimeRange range_;
  std::size_t top_;
  TimeRange frame_{0, -1}; ///< The frame being played, if any.
  ThreadNames names_{reader_};
  RunningEnergy energy_{names_, reader_.description().whole_machine};
  std::vector<std::unique_ptr<StateTally>> tallies_; ///< By position in `names_`.
  bool io_wait_known_ = false;
};

void ThreadSummariser::play() {
  FrameReader frames{reader_, range_};
  auto frame = frames.next();
  const auto start_ns = frame ? frame->tick.time_ns - frame->tick.interval_ns : range_.first_ns;
  const Segments segments{reader_};
  StatePlayer player{segments, std::min(start_ns, range_.first_ns)};
  const auto take_rows = [this](std::span<const StateRow> rows) { take(rows); };
  // A frame's joules are shared by all of its running time, so the last one is played to its end.
  for (frame_.last_ns = start_ns; frame && frame_.last_ns < range_.last_ns; frame = frames.next()) {
    frame_ = {frame_.last_ns, std::max(frame_.last_ns, frame->tick.time_ns)};
    player.play_until(frame_.last_ns, take_rows);
    for (const auto& row : player.pending())
      if (row.state == ThreadState::running)
        note_running(row, names_.position_of(row.tid, row.ts));
    energy_.settle(*frame);
  }
  frame_ = {0, -1};
  player.play_until(range_.last_ns, take_rows);
  for (const auto& row : player.pending())
    tally(row, names_.position_of(row.tid, row.ts));
}

void ThreadSummariser::take(std::span<const StateRow> rows) {
  for (auto row : rows) {
    // Nothing says how long a row lasted that was given up.
    const bool closed = row.dur >= 0;
    row.dur = closed ? row.dur : 0;
    const auto thread = names_.position_of(row.tid, row.ts);
    tally(row, thread);
    if (closed && row.waker_tid != unknown_tid && row.ts >= range_.first_ns &&
        range_.holds(row.ts + row.dur))
      tallies_[thread]->latencies.add(row.dur);
    if (row.state == ThreadState::running)
      note_running(row, thread);
  }
}

void ThreadSummariser::note_running(const StateRow& row, std::size_t thread) {
  energy_.ran(thread, ns_within(row, frame_), ns_within(row, common_part(frame_, range_)));
}

void ThreadSummariser::tally(const StateRow& row, std::size_t thread) {
  const auto ns = ns_within(row, range_);
  const bool starts = range_.holds(row.ts);
  if (ns == 0 && !starts)
    return;
  if (thread >= tallies_.size())
    tallies_.resize(thread + 1);
  if (!tallies_[thread])
    tallies_[thread] = std::make_unique<StateTally>();
  auto& tally = *tallies_[thread];
  add_ns(tally.total_ns, ns);
  tally.ns_by_group[static_cast<std::size_t>(group_of(row.state))] += ns;
  tally.switches += starts && row.state == ThreadState::running ? 1 : 0;
  tally.io_wait_ns +=
      row.io_wait == IoWait::yes && group_of(row.state) == StateGroup::blocked ? ns : 0;
  io_wait_known_ = io_wait_known_ || row.io_wait != IoWait::unknown;
  if (row.blocked_function != 0) {
    auto& wait = tally.waits[row.blocked_function];
    wait = {wait.ns + ns, wait.count + 1};
  }
  if (row.waker_tid != unknown_tid && starts)
    tally.wakings.add({names_.position_of(row.waker_tid, row.ts), 1});
}

std::vector<Row> ThreadSummariser::applications_of(std::size_t position) {
  const auto thread = names_.thread(position);
  if (!thread.targets.empty())
    return thread.targets;
  const auto& leader =
      thread.pid == 0 ? thread : names_.thread(names_.position_of(thread.pid, thread.first_ns));
  if (!leader.name.empty() || (thread.pid == 0 && !thread.name.empty()))
    return {{Kind::app, leader.name}};
  return {{Kind::pid, std::to_string(thread.pid == 0 ? thread.tid : thread.pid)}};
}

ThreadTotals ThreadSummariser::totals_of(StateTally& tally, const Row& application) const {
  ThreadTotals totals{.application = application.name,
                      .kind = application.kind,
                      .running_ns = tally.ns_in(StateGroup::running),
                      .runnable_ns = tally.ns_in(StateGroup::runnable),
                      .off_cpu_ns = tally.ns_in(StateGroup::unknown),
                      .switches = tally.switches};
  if (reader_.description().switches_only)
    return totals;
  totals.sleeping_ns = tally.ns_in(StateGroup::sleeping);
  totals.blocked_ns = tally.ns_in(StateGroup::blocked);
  if (io_wait_known_)
    totals.io_wait_ns = tally.io_wait_ns;
  if (const auto& latencies = tally.latencies; latencies.count() > 0) {
    totals.latency_median_ns = latencies.percentile_ns(50);
    totals.latency_p99_ns = latencies.percentile_ns(99);
    totals.latency_max_ns = latencies.worst_ns();
    totals.latency_estimated = !latencies.exact();
  }
  for (const auto& [function, wait] : tally.waits)
    totals.waits.push_back({std::string{names_.function(function)}, wait.ns, wait.count});
  totals.wakeups = 0;
  const auto counts = tally.wakings.sum();
  for (const auto& entry : counts)
    *totals.wakeups += entry.count;
  std::vector wakers(counts.begin(), counts.end());
  keep_greatest(wakers, top_, &WakerCounts::Entry::count);
  for (const auto& [waker, count] : wakers)
    totals.wakers.push_back({names_.thread(waker).tid, names_.thread(waker).name, count});
  keep_greatest(totals.waits, top_, &ThreadTotals::Wait::ns);
  return totals;
}

void ThreadSummariser::fill(ThreadSummary& summary) {
  std::map<std::pair<Kind, std::string>, Application> applications;
  for (std::size_t position = 0; position < tallies_.size(); ++position) {
    const auto tally = std::move(tallies_[position]);
    if (!tally)
      continue;
    const auto rows = applications_of(position);
    for (std::size_t target = 0; target < rows.size(); ++target)
      applications[{rows[target].kind, rows[target].name}].add(*tally,
                                                               energy_.share_of(position, target));
    const auto& thread = names_.thread(position);
    auto& totals = summary.threads.emplace_back(totals_of(*tally, rows.front()));
    totals.name = thread.name;
    totals.utid = thread.utid;
    totals.tid = thread.tid;
    totals.pid = thread.pid == 0 ? ThreadTotals::Known{} : thread.pid;
    totals.joules = energy_.share_of(position, 0);
  }
  for (auto& [key, application] : applications) {
    auto& totals =
        summary.applications.emplace_back(totals_of(application.tally, {key.first, key.second}));
    totals.threads = application.threads;
    totals.joules = application.joules;
  }
  for (auto* list : {&summary.applications, &summary.threads})
    std::ranges::stable_sort(*list, std::greater{}, &ThreadTotals::running_ns);
}

} // namespace

ThreadSummary summarise_threads(const Reader& reader, TimeRange range, std::size_t top) {
  const auto extent = reader.extent(streams::scheduling).value_or(TimeRange{0, 0});
  ThreadSummary summary{.range = common_part(range, extent),
                        .start_ns = extent.first_ns,
                        .switches_only = reader.description().switches_only,
                        .anomalies = read_stats(reader.database())};
  ThreadSummariser summariser{reader, summary.range, top};
  summariser.play();
  summariser.fill(summary);
  return summary;
}

} // namespace ergon
