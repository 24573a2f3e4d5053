#pragma once

#include <ergon/bus/sensor.hpp>
#include <ergon/sensors/counting/backend.hpp>
#include <ergon/sensors/events/counter_set.hpp>
#include <ergon/sensors/scan/cpu_times.hpp>

namespace ergon {

/// Fills the machine, other and idle rows of a counter sensor whose back end follows only
/// processes. CPU time and context switches come from /proc/stat, and the other events from
/// counters on each CPU, which need privilege.
class MachineSensor : public Sensor {
public:
  explicit MachineSensor(CountingSetup setup);

  void start(MonitorId monitor, const Selection& selection, Diagnostics& diagnostics) override;
  void read(const Tick& tick, Diagnostics& diagnostics) override;
  void fill(MonitorId monitor, Frame& frame, Diagnostics& diagnostics) override;
  void stop(MonitorId monitor) override;

private:
  void open_counters();
  void read_cpu_times();
  [[nodiscard]] std::optional<std::size_t> cell_of(const Column& column) const;

  CountingSetup setup_;
  CellLayout layout_;
  CpuTimesFile file_;
  std::optional<CpuTimes> times_;
  CounterPlan plan_;
  std::optional<CounterSet> counters_;
  std::map<MonitorId, AccountPtr> by_monitor_;
  Accounts accounts_;
};

} // namespace ergon
