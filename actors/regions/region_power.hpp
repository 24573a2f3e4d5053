#pragma once

#include <ergon/actors/regions/regions.hpp>

namespace ergon {

/// Where the joules of regions come from.
struct RegionPower {
  RegionPower(const RegionSettings& settings, bool hardware_counters);

  /// The formula needs what only a monitor reads, such as a meter. A region that is long enough
  /// then takes a share of its process's joules.
  bool from_monitor = false;
  std::chrono::nanoseconds resolution;

  /// The formula for all other regions, which needs only their own figures.
  PowerChoice estimate;
};

/// Runs one region at a time through a power formula, as a frame with that one target.
class RegionEstimator {
public:
  RegionEstimator(const PowerChoice& choice, std::span<const std::string> events);

  [[nodiscard]] Figure joules(const Cost& cost, Diagnostics& diagnostics);

private:
  std::unique_ptr<Formula> formula_;
  Frame frame_;
};

/// Returns the part of a process's joules that falls to a region, by CPU time. It is unknown if the
/// process's figures cover less than half of the region's work.
[[nodiscard]] Figure share_of_process(Figure process_joules, Figure process_cpu_seconds,
                                      Figure region_cpu_seconds);

} // namespace ergon
