#pragma once

#include <ergon/bus/finding.hpp>
#include <ergon/bus/system/timer.hpp>
#include <ergon/sensors/energy/meter_set.hpp>
#include <ergon/sensors/gpu/gpu_use_sensor.hpp>

namespace ergon {

/// Reads every meter once per tick, and adds the readings DEVICE_joules to the machine's row,
/// `package` and `dram` by socket as well. With them comes each GPU's use. Sources that may block
/// have threads, which run while any monitor does.
class EnergySensor : public Sensor {
public:
  /// Finds the meters, but starts no thread and no command. Throws a UsageError for a bad --meter.
  explicit EnergySensor(const EnergySettings& settings);

  /// Such as "package", "dram", "wall" and "gpu0": those present, even if not readable yet.
  [[nodiscard]] std::vector<std::string> devices() const { return set_.devices(); }
  [[nodiscard]] std::vector<std::string> readable_devices() const;

  /// Whether there is nothing to read or to warn of.
  [[nodiscard]] bool empty() const { return set_.meters.empty() && parts_.empty(); }

  /// For the first monitor this waits for first readings: up to 1.5 s with a --meter, else 0.1 s.
  void start(MonitorId monitor, const Selection& selection, Diagnostics& diagnostics) override;
  void read(const Tick& tick, Diagnostics& diagnostics) override;
  void fill(MonitorId monitor, Frame& frame, Diagnostics& diagnostics) override;
  void stop(MonitorId monitor) override;

  /// A timer that has the counters read before they can wrap twice, however long the ticks are.
  [[nodiscard]] int descriptor() const override {
    return wrap_timer_ ? wrap_timer_->descriptor() : -1;
  }
  void poll(Diagnostics& diagnostics) override;

private:
  struct Output {
    ColumnPtr column;
    std::vector<std::size_t> meters;
  };

  void add_to_output(std::size_t meter, int package);
  void start_wrap_timer();

  MeterSet set_;
  std::vector<std::unique_ptr<Sensor>> parts_;
  std::vector<Output> outputs_;
  std::vector<Tally> tallies_;
  std::map<MonitorId, std::vector<Tally>> filled_;
  std::optional<Timer> wrap_timer_;
};

/// Tries each meter once, for `ergon doctor`.
[[nodiscard]] std::vector<Finding> energy_findings(const EnergySettings& settings);

} // namespace ergon
