#pragma once

#include <ergon/bus/diagnostics.hpp>
#include <ergon/bus/frame.hpp>

namespace ergon {

/// Reads the outside world for any number of monitors, which may tick at different rates. So it
/// reads in one step and hands out in another. Calls never overlap, but may come on any thread.
/// A sensor that throws is destroyed, made anew and started again for each of its monitors.
class Sensor {
public:
  virtual ~Sensor() = default;

  /// Begins to serve a monitor. Throws if it cannot, and then serves the others as before.
  virtual void start(MonitorId monitor, const Selection& selection, Diagnostics& diagnostics) = 0;

  /// Takes one reading. Called once per tick, however many monitors share that tick.
  virtual void read(const Tick& tick, Diagnostics& diagnostics) = 0;

  /// Adds columns for all that was read since this monitor's previous `fill`. It adds the same
  /// columns every time, with unknown figures where it has none.
  virtual void fill(MonitorId monitor, Frame& frame, Diagnostics& diagnostics) = 0;

  virtual void stop(MonitorId monitor) = 0;

  /// A descriptor that becomes readable when the sensor needs `poll` between ticks, or -1.
  [[nodiscard]] virtual int descriptor() const { return -1; }

  /// Does the work that `descriptor` announced, and leaves it unreadable.
  virtual void poll(Diagnostics& /*diagnostics*/) {}
};

} // namespace ergon
