#pragma once

#include <ergon/bus/diagnostics.hpp>
#include <ergon/sensors/energy/tally.hpp>

#include <memory>
#include <optional>
#include <vector>

namespace ergon {

struct MeterInfo {
  std::string device; ///< What it covers. The meters of one device never overlap, and add up.
  std::string source; ///< For the user to read. It holds no command or URL, which may be secret.
  int package = -1;
  std::string problem; ///< Why it cannot be read now. Empty if it can.
  std::vector<std::string> remedy;
};

/// One source of joules.
class EnergyMeter {
public:
  explicit EnergyMeter(MeterInfo about) : info{std::move(about)} {}
  virtual ~EnergyMeter() = default;

  /// Returns the joules so far. It never blocks.
  virtual Tally read(double now_seconds, Diagnostics& diagnostics) = 0;

  /// The longest that may pass between two reads without losing energy.
  [[nodiscard]] virtual std::optional<double> safe_seconds() const { return std::nullopt; }

  /// Begin and end any work in the background.
  virtual void start() {}
  virtual void stop() {}

  /// Waits, for a short time after `start`, until there is a first reading or a failure.
  virtual void await_first_reading() {}

  MeterInfo info;
};

using EnergyMeters = std::vector<std::unique_ptr<EnergyMeter>>;

/// Stands for a device that is there but will not be readable in this run.
class UnreadableMeter : public EnergyMeter {
public:
  using EnergyMeter::EnergyMeter;

  Tally read(double /*now_seconds*/, Diagnostics& /*diagnostics*/) override { return {}; }
};

} // namespace ergon
