#pragma once

#include <ergon/sensors/system/clocks.hpp>

#include <cstdint>
#include <limits>

namespace ergon {

inline constexpr double no_reading = std::numeric_limits<double>::quiet_NaN();

/// A running total at one moment of `monotonic_seconds`, from which each monitor takes its own
/// differences.
struct Tally {
  double total = no_reading;
  std::uint64_t epoch = 0; ///< Changes whenever an unknown amount was missed.

  /// Unknown unless both ends are known and nothing was missed between them.
  [[nodiscard]] double since(const Tally& earlier) const {
    return epoch == earlier.epoch ? total - earlier.total : no_reading;
  }
};

} // namespace ergon
