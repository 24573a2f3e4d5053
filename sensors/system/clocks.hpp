#pragma once

#include <algorithm>
#include <chrono>
#include <ctime>
#include <limits>

namespace ergon {

[[nodiscard]] inline std::int64_t nanoseconds_of(const timespec& time) {
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

template <class Clock>
[[nodiscard]] std::int64_t nanoseconds_on() {
  return std::chrono::nanoseconds{Clock::now().time_since_epoch()}.count();
}

[[nodiscard]] inline std::int64_t monotonic_ns() {
  return nanoseconds_on<std::chrono::steady_clock>();
}

/// It never steps, and stands still while the machine sleeps.
[[nodiscard]] inline double monotonic_seconds() {
  return static_cast<double>(monotonic_ns()) / 1e9;
}

/// Takes the best of several tries, since we can be preempted between two clocks.
[[nodiscard]] inline std::int64_t unix_less_monotonic_ns() {
  auto best = std::numeric_limits<std::int64_t>::min();
  for (int tries = 0; tries < 3; ++tries) {
    const auto unix_ns = nanoseconds_on<std::chrono::system_clock>();
    best = std::max(best, unix_ns - monotonic_ns());
  }
  return best;
}

} // namespace ergon
