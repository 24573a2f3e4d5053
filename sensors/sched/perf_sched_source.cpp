#include <ergon/sensors/sched/sched_source.hpp>

#include <ergon/sensors/events/counter_source.hpp>
#include <ergon/sensors/sched/any_readable.hpp>
#include <ergon/sensors/sched/shared_memory.hpp>
#include <ergon/sensors/system/perf_event.hpp>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <poll.h>
#include <sys/ioctl.h>

namespace ergon {

namespace {

/// With its header page, this is what an ordinary user may lock for each CPU by default.
constexpr std::size_t most_perf_ring_bytes = 512 << 10;

perf_event_attr switch_attributes() {
  perf_event_attr attributes{.type = PERF_TYPE_SOFTWARE,
                             .config = PERF_COUNT_SW_DUMMY,
                             .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
                             .exclude_kernel = 1,
                             .exclude_hv = 1,
                             .sample_id_all = 1,
                             .use_clockid = 1};
  attributes.clockid = CLOCK_MONOTONIC;
  return attributes;
}

/// The records that we ask for, each of which ends with the ids and the time of its thread.
struct PerfRecord {
  perf_event_header header;
  std::array<std::int32_t, 14> words;

  [[nodiscard]] const std::int32_t* sample() const { return &words[(header.size - 24) / 4]; }
  [[nodiscard]] int tid() const { return sample()[1]; }
  [[nodiscard]] static std::int64_t wide(const std::int32_t* start) {
    std::int64_t number = 0;
    std::memcpy(&number, start, sizeof number);
    return number;
  }
  [[nodiscard]] std::int64_t ts() const { return wide(sample() + 2); }
};

/// One CPU's buffer. It belongs to an event on ourselves that records nothing, and so outlives the
/// threads that write to it.
struct PerfRing {
  int cpu = 0;
  Descriptor owner;
  SharedMemory<perf_event_mmap_page> page;
  int running = 0;
  int left = 0;

  [[nodiscard]] bool read(std::uint64_t position, PerfRecord& record) const {
    const auto* data = reinterpret_cast<const char*>(page.get()) + page->data_offset;
    auto* bytes = reinterpret_cast<char*>(&record);
    // Records are multiples of 8 bytes, so such a piece never wraps.
    for (std::size_t done = 0; done == 0 || done < record.header.size; done += 8) {
      if (done == sizeof record)
        return false;
      std::memcpy(bytes + done, data + ((position + done) & (page->data_size - 1)), 8);
    }
    return record.header.size >= 24;
  }
};

[[noreturn]] void refuse_perf_switches(int error_number) {
  throw Error{"thread states need BPF or perf events, and perf events are closed too: " +
              explain_open_failure(error_number)};
}

PerfRing open_perf_ring(int cpu) {
  const auto page_bytes = static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
  for (auto bytes = most_perf_ring_bytes; bytes >= page_bytes; bytes /= 2) {
    auto attributes = switch_attributes();
    attributes.watermark = 1;
    attributes.wakeup_watermark = static_cast<std::uint32_t>(bytes / 4);
    auto owner = open_perf_event(attributes, ::getpid(), cpu, -1);
    if (!owner)
      refuse_perf_switches(errno);
    if (auto page = share_memory<perf_event_mmap_page>(owner.number(), page_bytes + bytes))
      return {cpu, std::move(owner), std::move(page)};
  }
  throw Error{"there is no lockable memory left for context-switch records; raise `ulimit -l` or "
              "kernel.perf_event_mlock_kb, or run with sudo"};
}

class PerfSchedSource : public SchedSource {
public:
  explicit PerfSchedSource(std::span<const int> cpus) {
    for (const int cpu : cpus)
      readable_.add(rings_.emplace_back(open_perf_ring(cpu)).owner.number());
  }

  bool switches_only() const override { return true; }
  int descriptor() const override { return readable_.descriptor(); }

  bool follow(int tid, Diagnostics& diagnostics) override {
    close_finished();
    auto attributes = switch_attributes();
    attributes.inherit = attributes.comm = attributes.task = attributes.context_switch = 1;
    const auto before = events_.size();
    for (const auto& ring : rings_) {
      const auto& event = events_.emplace_back(open_perf_event(attributes, tid, ring.cpu, -1));
      if (event && ::ioctl(event.number(), PERF_EVENT_IOC_SET_OUTPUT, ring.owner.number()) == 0)
        continue;
      if (const int cause = errno; cause != ESRCH) {
        diagnostics.count(Anomaly::counter_opens_failed, 1);
        diagnostics.notice("some threads are not followed: " + explain_open_failure(cause));
      }
      events_.resize(before);
      return false;
    }
    return true;
  }

  void drain(std::int64_t until_ns, SchedHarvest& harvest, Diagnostics& /*diagnostics*/) override {
    for (auto& ring : rings_) {
      const auto head = std::atomic_ref{ring.page->data_head}.load();
      auto tail = ring.page->data_tail;
      for (PerfRecord record{}; tail != head; tail += record.header.size) {
        if (!ring.read(tail, record))
          continue;
        if (record.ts() > until_ns)
          break;
        take(record, ring, harvest);
      }
      std::atomic_ref{ring.page->data_tail}.store(tail);
      harvest.end_run();
    }
    std::ranges::stable_sort(notes_, {}, &TimedNote::first);
    for (auto& [ts, note] : std::exchange(notes_, {}))
      harvest.notes.push_back(std::move(note));
  }

private:
  using TimedNote = std::pair<std::int64_t, ThreadNote>;

  /// An event hangs up once its thread and all that inherited it have ended.
  void close_finished() {
    if (events_.size() < next_sweep_)
      return;
    std::erase_if(events_, [](const Descriptor& event) {
      pollfd state{event.number()};
      return ::poll(&state, 1, 0) > 0 && (state.revents & POLLHUP) != 0;
    });
    next_sweep_ = 2 * events_.size() + 64;
  }

  // A thread can have inherited our event and have one of its own too, which doubles its records.
  static void add_switch(PerfRing& ring, std::int64_t ts, int tid,
                         std::optional<ThreadState> left_in, SchedHarvest& harvest) {
    if (tid <= 0 || tid == (left_in ? ring.left : ring.running))
      return;
    ring.running = left_in ? 0 : tid;
    ring.left = left_in ? tid : 0;
    harvest.events.push_back(SchedEvent::switched(
        ts, ring.cpu, ring.left, left_in.value_or(ThreadState::runnable), ring.running));
  }

  void take(const PerfRecord& record, PerfRing& ring, SchedHarvest& harvest) {
    const auto& words = record.words;
    const auto ts = record.ts();
    const auto misc = record.header.misc;
    switch (record.header.type) {
    case PERF_RECORD_SWITCH:
      if ((misc & PERF_RECORD_MISC_SWITCH_OUT) == 0)
        return add_switch(ring, ts, record.tid(), std::nullopt, harvest);
      return add_switch(ring, ts, record.tid(),
                        (misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) != 0 ? ThreadState::runnable
                                                                          : ThreadState::off_cpu,
                        harvest);
    case PERF_RECORD_EXIT: return add_switch(ring, ts, words[2], ThreadState::dead, harvest);
    case PERF_RECORD_FORK:
      if (std::exchange(newest_thread_, words[2]) == words[2])
        return;
      harvest.events.push_back(SchedEvent::created(ts, words[2], words[3]));
      return notes_.push_back({ts, {words[2], words[0], words[3]}});
    case PERF_RECORD_COMM: {
      const auto* name = reinterpret_cast<const char*>(&words[2]);
      return notes_.push_back({ts, {words[1], words[0], 0, {name, ::strnlen(name, 16)}}});
    }
    case PERF_RECORD_LOST:
      harvest.lost += static_cast<std::uint64_t>(PerfRecord::wide(&words[2]));
      ring.running = ring.left = 0;
      return;
    default: return;
    }
  }

  AnyReadable readable_;
  std::vector<PerfRing> rings_;
  std::vector<Descriptor> events_;
  std::vector<TimedNote> notes_;
  std::size_t next_sweep_ = 64;
  int newest_thread_ = 0;
};

} // namespace

std::unique_ptr<SchedSource> make_perf_sched_source(std::span<const int> cpus) {
  return std::make_unique<PerfSchedSource>(cpus);
}

} // namespace ergon
