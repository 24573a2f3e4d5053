#pragma once

#include <ergon/formulas/learning/activity.hpp>

#include <optional>

namespace ergon {

/// A load, and what a meter read under it.
struct PowerSample {
  Load load;
  double watts = 0;
};

/// Joins short ticks into samples. RAPL updates about once a millisecond and /proc/stat every ten,
/// so a tick of that length holds more rounding than signal.
class SamplePool {
public:
  /// Returns a sample once the ticks since the previous one are long enough.
  [[nodiscard]] std::optional<PowerSample> add(const Load& load, double joules, double seconds);

private:
  Load sum_{.known = all_signals};
  double joules_ = 0;
  double seconds_ = 0;
};

} // namespace ergon
