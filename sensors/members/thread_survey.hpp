#pragma once

#include <ergon/bus/scheduling.hpp>
#include <ergon/sensors/tasks/procfs.hpp>
#include <ergon/sensors/tasks/workloads.hpp>

#include <chrono>

namespace ergon {

/// A thread as /proc shows it.
struct SeenThread {
  int pid = 0;
  int tid = 0;
  std::string name;
  ThreadState state = ThreadState::off_cpu; ///< `runnable` stands for running too.
  int cpu = 0;                              ///< Where it ran last.
  std::string wait_function; ///< Empty if it does not wait, or if that is hidden from us.
  std::uint64_t start_ticks = 0;

  Figure cpu_seconds;    ///< Since it started.
  Figure queued_seconds; ///< Ready to run but without a CPU, since it started.

  /// The shares of the time since the last look. Unknown at the first.
  Figure running;
  Figure queued;
};

/// Lists the threads of one row of a split machine. It needs no privilege, and traces nothing.
class ThreadSurvey {
public:
  ThreadSurvey(const Roots& roots, ContainerSettings containers, Split by, Row row);

  /// Reads the row's threads as they are now, in order of tid.
  void look(Diagnostics& diagnostics);

  [[nodiscard]] const std::vector<SeenThread>& threads() const { return threads_; }

private:
  [[nodiscard]] std::vector<int> members(Diagnostics& diagnostics);
  [[nodiscard]] std::optional<SeenThread> read_thread(int pid, int tid);
  void compare_with_last(SeenThread& thread, double seconds);

  Procfs procfs_;
  Workloads workloads_;
  Split by_;
  Row row_;
  std::vector<SeenThread> threads_;
  std::optional<std::chrono::steady_clock::time_point> looked_;
};

} // namespace ergon
