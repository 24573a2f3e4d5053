#include <ergon/sensors/sched/sched_source.hpp>

#include <ergon/sensors/events/counter_source.hpp>
#include <ergon/sensors/sched/perf_rings.hpp>

#include <algorithm>

namespace ergon {

namespace {

/// With its header page, this is what an ordinary user may lock for each CPU by default.
constexpr std::size_t most_perf_ring_bytes = 512 << 10;

/// What each record ends with.
struct SwitchStamp {
  std::int32_t pid = 0;
  std::int32_t tid = 0;
  std::int64_t ts = 0;
};

/// The latest switch on a CPU.
struct CpuTurn {
  int cpu = 0;
  int running = 0;
  int left = 0;
};

class PerfSchedSource : public SchedSource {
public:
  explicit PerfSchedSource(std::span<const int> cpus)
      : rings_{cpus, most_perf_ring_bytes, most_perf_ring_bytes} {
    for (const int cpu : cpus)
      turns_.push_back({cpu});
  }

  bool switches_only() const override { return true; }
  int descriptor() const override { return rings_.descriptor(); }

  bool follow(int tid, Diagnostics& diagnostics) override {
    auto attributes = PerfRings::attributes();
    attributes.inherit = attributes.comm = attributes.task = attributes.context_switch = 1;
    if (!rings_.follow(attributes, tid).empty())
      return true;
    if (const int cause = errno; cause != ESRCH) {
      diagnostics.count(Anomaly::counter_opens_failed, 1);
      diagnostics.notice("some threads are not followed: " + explain_open_failure(cause));
    }
    return false;
  }

  void drain(std::int64_t until_ns, SchedHarvest& harvest, Diagnostics& /*diagnostics*/) override {
    for (std::size_t i = 0; i < turns_.size(); ++i) {
      auto& ring = rings_.rings()[i];
      for (PerfRecord record; (record = ring.front()) && record.last<SwitchStamp>().ts <= until_ns;
           ring.pop(record))
        take(record, turns_[i], harvest);
      harvest.end_run();
    }
    std::ranges::stable_sort(notes_, {}, &TimedNote::first);
    for (auto& [ts, note] : std::exchange(notes_, {}))
      harvest.notes.push_back(std::move(note));
  }

private:
  using TimedNote = std::pair<std::int64_t, ThreadNote>;

  // A thread can have inherited our event and have one of its own too, which doubles its records.
  static void add_switch(CpuTurn& turn, std::int64_t ts, int tid,
                         std::optional<ThreadState> left_in, SchedHarvest& harvest) {
    if (tid <= 0 || tid == (left_in ? turn.left : turn.running))
      return;
    turn.running = left_in ? 0 : tid;
    turn.left = left_in ? tid : 0;
    harvest.events.push_back(SchedEvent::switched(
        ts, turn.cpu, turn.left, left_in.value_or(ThreadState::runnable), turn.running));
  }

  void take(PerfRecord record, CpuTurn& turn, SchedHarvest& harvest) {
    const auto [pid, tid, ts] = record.last<SwitchStamp>();
    const auto misc = record.header.misc;
    switch (record.header.type) {
    case PERF_RECORD_SWITCH:
      if ((misc & PERF_RECORD_MISC_SWITCH_OUT) == 0)
        return add_switch(turn, ts, tid, std::nullopt, harvest);
      return add_switch(turn, ts, tid,
                        (misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) != 0 ? ThreadState::runnable
                                                                          : ThreadState::off_cpu,
                        harvest);
    case PERF_RECORD_EXIT:
      return add_switch(turn, ts, record.take<PerfFamily>().tid, ThreadState::dead, harvest);
    case PERF_RECORD_FORK: {
      const auto born = record.take<PerfFamily>();
      if (std::exchange(newest_thread_, born.tid) == born.tid)
        return;
      harvest.events.push_back(SchedEvent::created(ts, born.tid, born.parent_tid));
      return notes_.push_back({ts, {born.tid, born.pid, born.parent_tid}});
    }
    case PERF_RECORD_COMM: {
      const auto ids = record.take<std::array<std::int32_t, 2>>();
      return notes_.push_back({ts, {ids[1], ids[0], 0, std::string{record.text()}}});
    }
    case PERF_RECORD_LOST:
      harvest.lost += record.take<std::array<std::uint64_t, 2>>()[1];
      turn.running = turn.left = 0;
      return;
    default: return;
    }
  }

  PerfRings rings_;
  std::vector<CpuTurn> turns_;
  std::vector<TimedNote> notes_;
  int newest_thread_ = 0;
};

} // namespace

std::unique_ptr<SchedSource> make_perf_sched_source(std::span<const int> cpus) {
  if (const int cause = PerfRings::probe(PerfRings::attributes(), 0, -1); cause != 0)
    throw Error{"thread states need BPF or perf events, and perf events are closed too: " +
                explain_open_failure(cause)};
  return std::make_unique<PerfSchedSource>(cpus);
}

} // namespace ergon
