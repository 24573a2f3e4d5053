#pragma once

#include <ergon/bus/diagnostics.hpp>
#include <ergon/sensors/events/counter_set.hpp>
#include <ergon/sensors/regions/odometer.hpp>

namespace ergon {

/// Chooses how a thread reads its own events: with the fewest system calls that give true counts.
///
/// Software events alone are one perf group, whose read carries the CPU time too. Beside hardware
/// events, or where perf would leave out kernel mode, they come from getrusage.
class ThreadPlan {
public:
  ThreadPlan(std::vector<Event> events, std::shared_ptr<CounterSource> source,
             Diagnostics& diagnostics);

private:
  friend class ThreadCounters;

  std::vector<Event> events_;
  std::shared_ptr<CounterSource> source_;
  CounterPlan perf_;
};

/// The counters of the thread that makes it, which alone may read them. Reading allocates nothing.
class ThreadCounters {
public:
  /// If perf's counters do not open, it says so, and reads what it can without them.
  ThreadCounters(const ThreadPlan& plan, Diagnostics& diagnostics);

  [[nodiscard]] const Odometers& read();

private:
  struct FromUsage {
    std::size_t event;
    usage::Fields fields;
  };

  double read_thread_clock();
  void read_usage(double ran_ns);

  std::optional<CounterSet> perf_;
  CounterSet::Receiver receive_;
  std::vector<FromUsage> from_usage_;
  std::vector<std::pair<std::size_t, Figure>> constant_steps_; ///< Unknown, or a mark on 0.
  std::int64_t thread_clock_ns_ = 0;
  usage::Amounts usage_{};
  Odometers totals_;
};

} // namespace ergon
