#pragma once

#include <ergon/actors/meter.hpp>
#include <ergon/sensors/regions/odometer.hpp>

#include <atomic>
#include <mutex>

namespace ergon {

/// Keeps the running totals of this process and its descendants, from an ordinary monitor. Any
/// thread may read it.
class ProcessGauge {
public:
  /// `settings` must give its events, and no target.
  ProcessGauge(const MeterSettings& meter, MonitorSettings settings);

  /// Takes a reading now, and waits until it has passed the formulas.
  [[nodiscard]] Odometers read();

  /// Brings `copy` up to the latest tick. It takes no lock unless there was one since `ticks`.
  void refresh(Odometers& copy, std::uint64_t& ticks);

private:
  void add(const Frame& frame);

  std::vector<std::string> events_;
  std::mutex mutex_;
  Odometers totals_;
  std::atomic<std::uint64_t> ticks_ = 0;
  std::optional<Monitor> monitor_;
};

} // namespace ergon
