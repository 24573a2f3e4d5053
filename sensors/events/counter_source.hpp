#pragma once

#include <ergon/bus/figure.hpp>
#include <ergon/sensors/events/event.hpp>

#include <memory>
#include <span>

namespace ergon {

/// What a counter has counted, how long it was due to count, and how long it did.
struct CounterReading {
  std::uint64_t value = 0;
  std::uint64_t enabled_ns = 0;
  std::uint64_t running_ns = 0;
};

/// Extrapolates a count to all the time that it was due. Unknown if it was due but never ran.
[[nodiscard]] Figure scale_count(double count, double enabled_ns, double running_ns);

/// The kernel's perf counters. Tests script them, for the multiplexing that a VM cannot show.
class CounterSource {
public:
  virtual ~CounterSource() = default;

  /// Returns 0 if this process could count the event for itself, else the errno value.
  [[nodiscard]] virtual int probe(const perf_event_attr& attributes) = 0;

  /// Returns a handle, or minus the errno value. -1 stands for any task, any CPU or no leader.
  [[nodiscard]] virtual int open(const perf_event_attr& attributes, int task, int cpu,
                                 int leader) = 0;

  /// Reads a leader and its group, in the order of their opening.
  [[nodiscard]] virtual bool read(int leader, std::span<CounterReading> readings) = 0;

  virtual void close(int handle) = 0;

  /// Returns the real ones. They raise the soft limit on descriptors when they near it.
  [[nodiscard]] static std::shared_ptr<CounterSource> kernel();
};

/// The most counters that one group may have.
inline constexpr std::size_t largest_group = 16;

/// Whether a new descriptor leaves some free, without which no file in /proc could be read any
/// more. It raises the soft limit if need be.
[[nodiscard]] bool leaves_room(int descriptor);

/// Says why a counter did not open, and what the user can do.
[[nodiscard]] std::string explain_open_failure(int error_number);

} // namespace ergon
