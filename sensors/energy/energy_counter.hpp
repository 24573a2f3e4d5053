#pragma once

#include <ergon/sensors/energy/tally.hpp>

#include <optional>

namespace ergon {

/// Makes a running total of joules from a hardware counter, which wraps and may be reset.
class EnergyCounter {
public:
  /// A range of 0 stands for a counter that never wraps.
  explicit EnergyCounter(std::uint64_t range_microjoules = 0) : range_{range_microjoules} {}

  Tally update(std::uint64_t microjoules, double now_seconds);

  /// The time within which the counter cannot go all the way round, if it wraps at all.
  [[nodiscard]] std::optional<double> safe_seconds() const;

private:
  [[nodiscard]] std::optional<std::uint64_t> step_to(std::uint64_t microjoules,
                                                     double elapsed_seconds) const;

  std::uint64_t range_;
  std::optional<std::uint64_t> last_;
  double last_seconds_ = 0;
  std::uint64_t total_microjoules_ = 0;
  std::uint64_t epoch_ = 0;
};

} // namespace ergon
