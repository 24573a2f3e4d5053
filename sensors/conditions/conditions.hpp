#pragma once

#include <ergon/bus/machine.hpp>
#include <ergon/sensors/scan/cpu_times.hpp>

#include <cmath>

namespace ergon {

/// What befell the machine over some time that could sway a measurement.
struct Conditions {
  double seconds = 0;
  double background_cpu_seconds = NAN; ///< Of all but this process and the children that it reaped.
  bool throttled = false;
  std::string supply; ///< At the end: "mains", "battery", or empty if the machine does not say.
  bool supply_changed = false;
};

class ConditionsProbe {
public:
  explicit ConditionsProbe(const Roots& roots);

  /// Returns the conditions since the previous call, or since the probe was made.
  Conditions read();

private:
  struct Totals {
    double seconds = 0;
    double background_cpu_seconds = 0;
    double throttlings = 0;
    std::string supply;
  };

  [[nodiscard]] Totals read_totals();
  [[nodiscard]] std::string read_supply() const;

  CpuTimesFile cpu_times_;
  std::filesystem::path supplies_;
  std::vector<std::filesystem::path> throttle_counts_;
  std::vector<std::filesystem::path> cooling_states_;
  Totals totals_;
};

/// Returns the cpufreq governors in use, joined by commas. Empty if there are none.
[[nodiscard]] std::string read_governors(const Roots& roots);

[[nodiscard]] std::string read_kernel_release(const Roots& roots);

} // namespace ergon
