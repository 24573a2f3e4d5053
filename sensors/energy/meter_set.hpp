#pragma once

#include <ergon/sensors/energy/energy_meter.hpp>
#include <ergon/sensors/energy/energy_settings.hpp>
#include <ergon/sensors/gpu/gpus.hpp>

namespace ergon {

/// The meters that the machine has, and those that the user declared. A declared one takes the
/// place of those found for its device, and several for one device add up.
struct MeterSet {
  /// Throws a UsageError for a declaration that can never work. Nothing runs yet.
  explicit MeterSet(const EnergySettings& settings);

  /// Starts the meters' threads, and waits a moment for their first readings.
  void start() const;
  void stop() const;

  /// Lists each device once.
  [[nodiscard]] std::vector<std::string> devices() const;

  /// Returns a device's first meter that has a problem, else its first.
  [[nodiscard]] const MeterInfo& info_of(std::string_view device) const;

  EnergyMeters meters;
  std::vector<UseSource> gpu_uses;
};

} // namespace ergon
