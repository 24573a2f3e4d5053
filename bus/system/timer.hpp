#pragma once

#include <ergon/bus/descriptor.hpp>

#include <chrono>

namespace ergon {

/// A timerfd. The kernel keeps its deadlines at whole multiples of the period from the first, so
/// lateness never adds up.
class Timer {
public:
  /// Expires after `first`, and then every `period` unless that is zero.
  Timer(std::chrono::nanoseconds first, std::chrono::nanoseconds period);

  [[nodiscard]] int descriptor() const { return descriptor_.number(); }

  /// Returns how many deadlines have passed since the previous call.
  std::uint64_t take_expirations();

private:
  Descriptor descriptor_;
};

} // namespace ergon
