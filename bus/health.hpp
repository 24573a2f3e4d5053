#pragma once

#include <ergon/bus/diagnostics.hpp>

#include <functional>

namespace ergon {

/// A monitor's record of what goes wrong. It outlives the monitor's reporters.
struct Health {
  Diagnostics* diagnostics = nullptr;
  std::function<AnomalyCounts()> counts; ///< Since the monitor started.
};

/// A reporter that also derives from this is given its monitor's health before it starts.
class HealthWatcher {
public:
  virtual ~HealthWatcher() = default;

  void watch(Health health) { health_ = std::move(health); }

protected:
  /// Null for a reporter that no monitor runs.
  [[nodiscard]] Diagnostics* diagnostics() const { return health_.diagnostics; }

  /// Returns what has happened since the previous call.
  [[nodiscard]] AnomalyCounts take_anomalies() {
    auto fresh = health_.counts ? health_.counts() : taken_;
    for (std::size_t i = 0; i < fresh.size(); ++i) {
      fresh[i] -= taken_[i];
      taken_[i] += fresh[i];
    }
    return fresh;
  }

private:
  Health health_;
  AnomalyCounts taken_{};
};

} // namespace ergon
