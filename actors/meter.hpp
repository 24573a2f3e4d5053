#pragma once

#include <ergon/actors/monitor.hpp>
#include <ergon/actors/settings.hpp>
#include <ergon/sensors/replay/replay_source.hpp>
#include <ergon/sensors/traces/trace_source.hpp>

namespace ergon {

class Planner;
class Runtime;

/// The way into Ergon. It owns an actor runtime, and the sensors that its monitors share.
///
///     Meter meter;
///     auto monitor = meter.monitor({.targets = {Target::app("postgres")}});
///     monitor.on_frame([](const Frame& frame) { ... });
///     Summary summary = monitor.stop();
///
/// Any thread may call any method. Monitors may outlive their Meter.
class Meter {
public:
  explicit Meter(MeterSettings settings = {});
  Meter(Meter&& other) noexcept;
  Meter& operator=(Meter&& other) noexcept;
  ~Meter();

  [[nodiscard]] const Machine& machine() const;

  /// Whether `MonitorSettings::threads` is permitted to this process.
  [[nodiscard]] bool can_follow_threads();

  /// The actor runtime, with its bus and its system profile.
  [[nodiscard]] Runtime& runtime();

  /// Where to spawn actors of your own. See <ergon/actors/plugins/caf_actors.hpp>.
  [[nodiscard]] caf::actor_system& actor_system();

  /// Starts to measure, and returns once the baseline is taken. Throws a UsageError for settings
  /// that can never work, and an Error for those that do not work here.
  [[nodiscard]] Monitor monitor(MonitorSettings settings);

  /// Runs recorded readings through the formulas and reporters, and returns when they have ended.
  /// The settings' targets, events and period play no part. Throws what ended it early.
  Summary replay(ReplaySettings input, MonitorSettings settings);

  /// Runs another tool's scheduler trace through the thread-state formula and the reporters. If it
  /// throws, they get no summary.
  Summary import_trace(TraceSettings input, MonitorSettings settings);

private:
  std::unique_ptr<Planner> planner_;
};

} // namespace ergon
