#pragma once

#include <ergon/bus/figure.hpp>
#include <ergon/recording/file/reader.hpp>

namespace ergon {

/// Where the time of one thread, or of one application's threads, went.
struct ThreadTotals {
  struct Wait {
    std::string function;
    std::int64_t ns = 0;
    std::int64_t count = 0;
  };

  struct Waker {
    int tid = 0; ///< 0 is an interrupt or the idle thread.
    std::string name;
    std::int64_t count = 0;
  };

  /// None is a figure that the recording cannot give.
  using Known = std::optional<std::int64_t>;

  std::string application;
  Kind kind = Kind::app;
  std::string name;      ///< Empty for an application, or if unknown.
  std::int64_t utid = 0; ///< As in RecordedThread.
  Known tid;
  Known pid;
  std::int64_t threads = 1;

  Known running_ns;
  Known runnable_ns;
  Known sleeping_ns;
  Known blocked_ns;
  Known io_wait_ns;          ///< The part of the blocked time that was for I/O.
  Known off_cpu_ns;          ///< Waits whose state the source does not give.
  std::int64_t switches = 0; ///< Turns on a CPU.

  Known wakeups;
  Known latency_median_ns;
  Known latency_p99_ns;
  Known latency_max_ns;
  bool latency_estimated = false; ///< The median and the 99th percentile are within 0.4%.

  Figure joules;
  std::vector<Wait> waits;   ///< The longest in all.
  std::vector<Waker> wakers; ///< The most frequent.
};

struct ThreadSummary {
  recording::TimeRange range;
  std::int64_t start_ns = 0; ///< Of the recording.
  bool switches_only = false;
  std::vector<ThreadTotals> applications; ///< Those that ran longest come first.
  std::vector<ThreadTotals> threads;      ///< Likewise.
  AnomalyCounts anomalies{};              ///< Of the whole recording.
};

/// Sums a recording's thread states over a range, keeping `top` waits and wakers of each. Its
/// memory grows with the threads, and not with the events.
[[nodiscard]] ThreadSummary summarise_threads(const recording::Reader& reader,
                                              recording::TimeRange range, std::size_t top);

} // namespace ergon
