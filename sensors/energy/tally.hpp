#pragma once

#include <chrono>
#include <cstdint>
#include <limits>

namespace ergon {

inline constexpr double no_reading = std::numeric_limits<double>::quiet_NaN();

/// A running total at one moment, from which each monitor takes its own differences.
struct Tally {
  double total = no_reading;
  std::uint64_t epoch = 0; ///< Changes whenever an unknown amount was missed.

  /// Unknown unless both ends are known and nothing was missed between them.
  [[nodiscard]] double since(const Tally& earlier) const {
    return epoch == earlier.epoch ? total - earlier.total : no_reading;
  }
};

/// The time that meters are read by. It never steps, and stands still while the machine sleeps.
[[nodiscard]] inline double meter_seconds() {
  return std::chrono::duration<double>{std::chrono::steady_clock::now().time_since_epoch()}.count();
}

} // namespace ergon
