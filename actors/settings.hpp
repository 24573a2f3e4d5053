#pragma once

#include <ergon/bus/machine.hpp>
#include <ergon/bus/recipe.hpp>
#include <ergon/bus/reporter.hpp>
#include <ergon/formulas/aggregate.hpp>
#include <ergon/formulas/custom/extensions.hpp>
#include <ergon/formulas/power/catalog.hpp>
#include <ergon/sensors/containers/container_names.hpp>
#include <ergon/sensors/probe/call_probe.hpp>
#include <ergon/sensors/samples/sample_settings.hpp>

#include <chrono>

namespace ergon {

/// What holds for all the monitors of a Meter.
struct MeterSettings {
  std::string backend = "auto"; ///< "bpf", "perf" or "procfs". "auto" is the best one permitted.
  Roots roots;
  std::optional<double> tdp_watts; ///< What all CPU packages draw when fully busy.
  std::vector<std::string> meters; ///< External meters, each as DOMAIN=SOURCE.
  ContainerSettings containers;

  /// If set, the meter times its own actors, and hands over a table of them as it ends.
  std::function<void(const std::string&)> on_self_profile;
};

/// What one monitor measures, and where the results go.
struct MonitorSettings {
  std::vector<Target> targets;
  bool children = true; ///< Whether a target includes the descendants of its processes.
  Split by = Split::none;

  /// If not given: context switches and page faults, with cycles and instructions where there is
  /// a PMU. The events that formulas need are added.
  std::optional<std::vector<std::string>> events;
  bool per_core = false;

  /// Whether frames carry the scheduler's events, and the time that threads spent in each state.
  bool threads = false;

  /// If given, frames carry samples of the targets' stacks.
  std::optional<SampleSettings> samples;

  /// If given, frames carry the calls of the programs that have its environment. It turns on
  /// `threads` where that is permitted.
  std::optional<CallProbe> probe;

  std::chrono::nanoseconds period = std::chrono::seconds{1}; ///< Zero for custom ticks only.
  std::chrono::nanoseconds duration{};                       ///< Zero to run until stopped.

  /// Whether ticks ignore steps of the wall clock after the start, as events, calls and samples do.
  /// A recording of those needs it, to give each its own tick's joules.
  bool steady_stamps = false;

  PowerSettings power;
  std::vector<Recipe<Formula>> formulas; ///< Applied in order, after the power formula.
  Aggregator aggregator;

  std::vector<Recipe<Reporter>> reporters;
  Needs reporter_needs; ///< Events that this machine lacks are left out without a word.

  /// Hears what Ergon assumed, and what went wrong. It runs on one of the Meter's threads.
  std::function<void(const std::string&)> on_notice;

  /// Runs once the monitor has taken its last reading, for whatever reason. It must not block.
  std::function<void()> on_end;

  /// Custom formulas and the like. `power.formula` may name one, as the source of `joules`.
  Extensions custom;

  /// How long one call of a custom formula may keep a stop, or a clock's monitor, waiting.
  std::chrono::nanoseconds patience = std::chrono::seconds{3};
};

} // namespace ergon
