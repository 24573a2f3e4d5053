#pragma once

#include <ergon/bus/frame_sum.hpp>

#include <chrono>

namespace ergon::recording {

/// A recording is never more than a second behind, so longer ticks are read in several frames.
/// Returns the period of those frames.
[[nodiscard]] inline std::chrono::nanoseconds reading_period(std::chrono::nanoseconds tick) {
  return tick / std::max<std::int64_t>(1, std::chrono::ceil<std::chrono::seconds>(tick).count());
}

/// Joins such frames into ticks again.
class TickJoiner {
public:
  explicit TickJoiner(std::int64_t tick_ns) : tick_ns_{tick_ns} {}

  /// Returns the tick that this frame is part of, as far as it goes.
  Frame add(const Frame& frame) {
    if (complete_)
      sum_ = FrameSum{};
    sum_.add(frame);
    auto tick = sum_.result();
    // Frames are over half a second long, so a tick that lacks less than this lacks no frame.
    constexpr std::int64_t jitter_ns = 250'000'000;
    complete_ = tick.tick.interval_ns + jitter_ns >= tick_ns_;
    return tick;
  }

  /// Whether the next frame starts a new tick.
  [[nodiscard]] bool complete() const { return complete_; }

private:
  std::int64_t tick_ns_;
  FrameSum sum_;
  bool complete_ = true;
};

} // namespace ergon::recording
