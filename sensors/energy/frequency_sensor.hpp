#pragma once

#include <ergon/bus/descriptor.hpp>
#include <ergon/bus/machine.hpp>
#include <ergon/bus/sensor.hpp>
#include <ergon/sensors/energy/tally.hpp>

#include <map>

namespace ergon {

/// Adds the readings `frequency_hz` and `seconds_at_khz_N` from cpufreq, whose files wake no CPU.
/// Past 32 CPUs it reads 32 that are spread evenly, and marks its figures as scaled.
class FrequencySensor : public Sensor {
public:
  explicit FrequencySensor(const Roots& roots);

  [[nodiscard]] bool empty() const { return files_.empty(); }

  void start(MonitorId monitor, const Selection& selection, Diagnostics& diagnostics) override;
  void read(const Tick& tick, Diagnostics& diagnostics) override;
  void fill(MonitorId monitor, Frame& frame, Diagnostics& diagnostics) override;
  void stop(MonitorId monitor) override;

private:
  struct CpuFiles {
    Descriptor current;
    Descriptor states;
    std::optional<std::size_t> core_sum;
  };

  /// A column's figure is the growth of `amount`, divided by that of `weight` for a mean.
  struct Sum {
    ColumnPtr column;
    double amount = 0;
    double weight = 0;
  };

  void open(const std::filesystem::path& folder, std::optional<int> core);
  std::size_t sum_of(Column column);
  void read_states();

  std::vector<CpuFiles> files_;
  std::vector<Sum> sums_;
  std::map<std::uint64_t, std::size_t> sum_of_khz_;
  double cpus_per_file_ = 1;
  double read_seconds_ = monotonic_seconds();
  std::string text_;
  std::map<MonitorId, std::vector<Sum>> filled_;
};

} // namespace ergon
