#pragma once

#include <ergon/actors/sensor_pool.hpp>

namespace ergon {

/// Makes a Meter's choices: which formula, which events, and so which sensors a monitor gets.
class Planner {
public:
  explicit Planner(MeterSettings settings);

  [[nodiscard]] const Machine& machine() const { return machine_; }
  [[nodiscard]] Runtime& runtime() { return commons_->runtime; }

  [[nodiscard]] bool can_follow_threads();
  [[nodiscard]] Plan plan_live(MonitorSettings settings);

  /// Plans for frames like `first`, which the caller feeds in, from a machine that may be known.
  [[nodiscard]] Plan plan_replay(MonitorSettings settings, const Frame& first, bool guest,
                                 const Machine* recorded = nullptr);

private:
  [[nodiscard]] Plan plan_results(MonitorSettings& settings, PowerInputs inputs,
                                  const Frame& first) const;
  [[nodiscard]] Selection select(const MonitorSettings& settings) const;
  [[nodiscard]] std::vector<std::string> choose_events(const MonitorSettings& settings,
                                                       const Needs& needs, bool hardware) const;

  MeterSettings settings_;
  Machine machine_;
  std::shared_ptr<Commons> commons_ = std::make_shared<Commons>();
  std::mutex mutex_;
  SensorPool sensors_{commons_->runtime, settings_, machine_};
};

} // namespace ergon
