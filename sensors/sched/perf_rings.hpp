#pragma once

#include <ergon/sensors/sched/any_readable.hpp>
#include <ergon/sensors/sched/shared_memory.hpp>

#include <atomic>
#include <cstring>
#include <linux/perf_event.h>
#include <span>
#include <vector>

namespace ergon {

/// One record in a ring, read from the front. Past its end it gives zeros.
class PerfRecord {
public:
  PerfRecord() = default;
  explicit PerfRecord(std::string_view bytes) : rest_{bytes} { header = take<perf_event_header>(); }

  perf_event_header header{};

  explicit operator bool() const { return header.size != 0; }

  std::string_view take_bytes(std::size_t size) {
    const auto taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  template <class Value>
  Value take() {
    Value value{};
    if (const auto bytes = take_bytes(sizeof value); bytes.size() == sizeof value)
      std::memcpy(&value, bytes.data(), sizeof value);
    return value;
  }

  /// Returns the text that comes next, up to its zero byte.
  [[nodiscard]] std::string_view text() const { return rest_.substr(0, rest_.find('\0')); }

  /// Returns what the record ends with, where all but samples have their thread and time.
  template <class Value>
  [[nodiscard]] Value last() const {
    auto end = *this;
    end.take_bytes(rest_.size() - sizeof(Value));
    return end.take<Value>();
  }

private:
  std::string_view rest_;
};

/// What a fork or an exit says.
struct PerfFamily {
  std::int32_t pid = 0;
  std::int32_t parent_pid = 0;
  std::int32_t tid = 0;
  std::int32_t parent_tid = 0;
};

/// One CPU's buffer. It belongs to an event on ourselves that records nothing, and so outlives the
/// threads that write to it.
struct PerfRing {
  int cpu = 0;
  Descriptor owner;
  SharedMemory<perf_event_mmap_page> page;
  std::string wrapped;

  /// Returns the oldest record, if any. It is valid until `pop`.
  [[nodiscard]] PerfRecord front() {
    const auto tail = page->data_tail;
    if (tail == std::atomic_ref{page->data_head}.load(std::memory_order_acquire))
      return {};
    const std::string_view data{reinterpret_cast<const char*>(page.get()) + page->data_offset,
                                page->data_size};
    const auto rest = data.substr(tail & (data.size() - 1));
    // Records are multiples of 8 bytes, so a header never wraps.
    const std::size_t size = PerfRecord{rest}.header.size;
    if (size <= rest.size())
      return PerfRecord{rest.substr(0, size)};
    return PerfRecord{wrapped.assign(rest).append(data.substr(0, size - rest.size()))};
  }

  void pop(const PerfRecord& record) {
    std::atomic_ref{page->data_tail}.store(page->data_tail + record.header.size,
                                           std::memory_order_release);
  }
};

/// A buffer for each CPU, and the events that write to them. Times are on CLOCK_MONOTONIC.
class PerfRings {
public:
  /// The rings are as large as may be locked, up to `most_bytes` each, a power of two. One that is
  /// a quarter full, or holds `wake_bytes`, makes `descriptor` readable.
  PerfRings(std::span<const int> cpus, std::size_t most_bytes, std::size_t wake_bytes);

  /// Returns the attributes that all events start from: no count, and no kernel mode.
  [[nodiscard]] static perf_event_attr attributes();

  /// Returns 0 if we may open such an event on a task, or on a whole CPU for -1, else an errno.
  [[nodiscard]] static int probe(perf_event_attr attributes, int task, int cpu);

  [[nodiscard]] std::span<PerfRing> rings() { return rings_; }
  [[nodiscard]] std::size_t ring_bytes() const { return rings_.front().page->data_size; }
  [[nodiscard]] int descriptor() const { return readable_.descriptor(); }

  /// Opens an event for each CPU, on a thread or on all for -1, and returns them. On failure it
  /// returns none, and errno says why.
  std::span<const Descriptor> follow(perf_event_attr attributes, int tid);

  /// How many records did not fit, of the events that were opened with PERF_FORMAT_LOST.
  [[nodiscard]] std::uint64_t records_lost() const;

private:
  bool open_rings(std::span<const int> cpus, std::size_t bytes, std::size_t wake_bytes);
  void close_finished();

  AnyReadable readable_;
  std::vector<PerfRing> rings_;
  std::vector<Descriptor> events_;
  std::size_t next_sweep_ = 64;
  std::uint64_t lost_of_closed_ = 0;
};

} // namespace ergon
