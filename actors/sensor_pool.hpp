#pragma once

#include <ergon/actors/plan.hpp>
#include <ergon/actors/settings.hpp>
#include <ergon/sensors/tasks/roster.hpp>

namespace ergon {

/// Starts each sensor when a monitor first needs it, and lets monitors that need the same one share
/// it. A sensor ends with its last monitor.
class SensorPool {
public:
  /// A sensor's actor, with what was learnt in making the sensor.
  struct Shared {
    std::shared_ptr<SensorActor> actor; ///< None if there is nothing to read.
    std::vector<std::string> facts;     ///< The back end's name, or the metered devices.
  };

  SensorPool(Runtime& runtime, const MeterSettings& settings, const Machine& machine)
      : runtime_{runtime}, settings_{settings}, machine_{machine} {}

  [[nodiscard]] Shared energy();
  [[nodiscard]] Shared frequency();
  [[nodiscard]] Shared counters(const std::vector<std::string>& events, bool per_core);

  /// Returns a counter sensor for one monitor alone, with or without the scheduler's events.
  [[nodiscard]] Shared own_counters(const std::vector<std::string>& events, bool per_core,
                                    bool threads, Roster::Listener on_placed);

  [[nodiscard]] Shared whole_machine(const std::vector<std::string>& events, bool per_core);
  [[nodiscard]] std::shared_ptr<SensorActor> calls(const CallProbe& probe);

private:
  using Key = std::tuple<std::string, std::vector<std::string>, bool>;

  /// Makes a sensor, or none. It gets the facts of the first one, and sets them if they are empty.
  using Factory = std::function<std::unique_ptr<Sensor>(std::vector<std::string>& facts)>;

  Shared share(const Key& key, const Factory& make);

  Runtime& runtime_;
  const MeterSettings& settings_;
  const Machine& machine_;
  std::map<Key, std::pair<std::weak_ptr<SensorActor>, std::vector<std::string>>> running_;
};

} // namespace ergon
