#pragma once

#include <ergon/sensors/scan/cpu_times.hpp>
#include <ergon/sensors/scan/family.hpp>
#include <ergon/sensors/scan/process_scanner.hpp>
#include <ergon/sensors/scan/usage_ledger.hpp>

namespace ergon {

/// Keeps perf counters on the processes that count in some row, with as few as will do: a process
/// gets its own only for the rows that its inherited ones do not serve. They are read only when a
/// CPU clock says that there is something to read.
class TaskCounters {
public:
  TaskCounters(const CountingSetup& setup, ProcessScanner& scanner, const UsageLedger& ledger);

  /// Whether perf, rather than /proc, is to count an event.
  [[nodiscard]] static bool counts(const Event& event);

  [[nodiscard]] const CounterPlan& plan() const { return plan_; }
  [[nodiscard]] bool times_cores() const;

  /// Gives the scan's newcomers the counters that the kernel handed down to them.
  void inherit();

  /// Reads the counters that may have moved, or all of them.
  void read(bool everything, Diagnostics& diagnostics);

  /// Opens and closes counters to match the processes' rows. Outside a baseline, a process that
  /// gets counters has run without them, and its rows are marked.
  void cover(bool baseline, Diagnostics& diagnostics);

  /// Closes the counters that served only monitors that have stopped.
  void forget_closed_rows();

private:
  /// What a hypervisor and interrupts took from the whole machine since the last tick.
  struct Taken {
    double ns = 0;
    double share = 0; ///< Of the time in which its CPUs wanted to run.
  };

  void read_family(Family& family, bool ended, Taken taken, Diagnostics& diagnostics);
  void reconcile(Family& family, double ran_ns, bool ended, Taken taken);
  void mark_uncounted(const Accounts& rows) const;
  void make_up_for_late_start(const Scanned& process, const Family& family) const;
  void cover_rows(Scanned& process, bool for_children, bool baseline, Diagnostics& diagnostics);
  void close_ended_threads(Scanned& process, Diagnostics& diagnostics);
  void close_unused();

  const CountingSetup& setup_;
  CellLayout layout_;
  ProcessScanner& scanner_;
  const UsageLedger& ledger_;
  CounterPlan plan_;
  std::vector<std::shared_ptr<Family>> families_;
  CpuTimesFile cpu_times_;
  double taken_ns_ = 0;
  double busy_ns_ = 0;
};

} // namespace ergon
