#pragma once

#include <any>
#include <cstdint>

namespace ergon {

using MonitorId = std::uint64_t;

enum class Phase {
  baseline, ///< Sets the start of the first interval. Nothing is reported for it.
  regular,
  last, ///< Closes the last interval. The summary follows it.
};

/// A moment at which to measure, and the interval that it closes.
struct Tick {
  std::uint64_t serial = 0;     ///< The same for all monitors that share this tick.
  std::int64_t time_ns = 0;     ///< Unix time at the interval's end.
  std::int64_t interval_ns = 0; ///< As measured, on a clock that never steps.
  Phase phase = Phase::regular;
  bool mergeable = true; ///< False for custom ticks and files, which wait at a full queue.
  std::any data;         ///< Whatever the caller of a custom tick attached.

  [[nodiscard]] double seconds() const { return static_cast<double>(interval_ns) / 1e9; }
};

} // namespace ergon
