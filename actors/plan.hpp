#pragma once

#include <ergon/actors/profile/self_profile.hpp>
#include <ergon/actors/stages/clock_actor.hpp>
#include <ergon/actors/stages/custom_step.hpp>
#include <ergon/actors/stages/sensor_actor.hpp>
#include <ergon/bus/formula.hpp>
#include <ergon/formulas/aggregate.hpp>

namespace ergon {

/// What the monitors of one Meter share. Each keeps it alive.
struct Commons {
  explicit Commons(TimeSource time = TimeSource::system()) : runtime{std::move(time)} {}

  Runtime runtime;
  std::optional<SelfProfile> self_profile;
  Clocks clocks{runtime};
};

/// A monitor with every choice made: the parts that it connects, and when it ticks.
struct Plan {
  std::shared_ptr<Commons> commons;
  Selection selection;
  std::chrono::nanoseconds period{};
  std::chrono::nanoseconds duration{};
  bool steady_stamps = false;
  std::vector<std::shared_ptr<SensorActor>> sensors;
  std::vector<Recipe<Formula>> formulas;
  Aggregator aggregator;
  std::vector<Recipe<Reporter>> reporters;
  About about;
  std::function<void(const std::string&)> on_notice;
  std::function<void()> on_end;
  std::vector<CustomStep> joules_steps; ///< Those behind custom joules, after the first formula.
  std::vector<CustomStep> custom_steps; ///< The others, after the last formula.
  std::chrono::nanoseconds patience = std::chrono::seconds{3};

  /// Set for a replay, which waits for its custom formulas until this returns true.
  std::function<bool()> interrupted;
};

} // namespace ergon
