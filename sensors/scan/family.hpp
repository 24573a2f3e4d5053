#pragma once

#include <ergon/sensors/events/counter_set.hpp>
#include <ergon/sensors/tasks/account.hpp>

#include <chrono>

namespace ergon {

/// The perf counters opened on the threads of one process, the root. The kernel hands them down to
/// the threads, and perhaps the processes, that those start, and adds all their counts together.
struct Family {
  int root = 0;
  bool follows_children = false;
  bool sole = false; ///< No other family counted the root when this one was opened.
  Accounts plus;     ///< The rows that its counts go to.
  Accounts minus;    ///< Rows that an inherited family credits, but which the root has left.
  std::optional<CounterSet> counters;

  /// Children with pids in this range were forked after the scan but before the counters opened.
  std::optional<int> first_missed_pid;
  std::optional<int> last_missed_pid;

  bool stirred = false;       ///< A process that it counts has run since the last read.
  double credited_cpu_ns = 0; ///< What /proc said of those processes meanwhile.
  double unexplained_ns = 0;  ///< Time that the counters saw and /proc did not.
  std::chrono::steady_clock::time_point next_read;
};

} // namespace ergon
