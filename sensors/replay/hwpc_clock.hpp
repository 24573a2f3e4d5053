#pragma once

#include <ergon/sensors/replay/hwpc_events.hpp>

namespace ergon::replay {

/// What one group on one CPU did in one tick.
struct Usage {
  Figure seconds;   ///< The time for which it was enabled.
  double scale = 1; ///< What its counts must be multiplied by. Infinite if it never ran.
};

/// Makes sense of the times in HWPC reports. The sensor resets its counts at each tick, but
/// `time_enabled` and `time_running` keep growing, and a cgroup's grow only while it is on a CPU.
/// Other writers give those two for the tick alone, or fill them with the tick's length. The first
/// ticks show which it is.
class HwpcClock {
public:
  /// Moves on to the window's oldest tick, and returns its interval. `tsc` is the mean count of
  /// the time stamp counters, if the tick has one.
  std::int64_t advance(const TickWindow& window, HwpcEvents& events, double tsc,
                       Diagnostics& diagnostics);

  /// Returns a group's usage in that tick, and updates its timer.
  [[nodiscard]] Usage use(const Sample& sample, Timer& timer) const;

  [[nodiscard]] std::int64_t time_ns() const { return time_ns_; }

  /// Whether a target's enabled time is its time on a CPU.
  [[nodiscard]] bool tells_cpu_time() const { return tells_cpu_time_; }

private:
  void survey(const TickWindow& window, HwpcEvents& events);
  [[nodiscard]] double period_ns(const TickWindow& window) const;
  [[nodiscard]] double interval_of(const TickWindow& window, double enabled_ns, double tsc,
                                   Diagnostics& diagnostics);

  bool surveyed_ = false;
  bool cumulative_ = true;
  bool tells_cpu_time_ = true;

  std::int64_t time_ns_ = -1;
  std::int64_t previous_ns_ = -1;
  double interval_ns_ = 0;
  double machine_enabled_ns_ = Figure{}.value;
  double tsc_ = Figure{}.value;
  std::array<double, 4> steps_ns_{}; ///< Between the latest timestamps.
  bool follows_ = false;             ///< The previous tick is where this one starts.
  bool starts_ = false;              ///< The sensor started where this tick does.
};

} // namespace ergon::replay
