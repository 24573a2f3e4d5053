#pragma once

#include <ergon/bus/sensor.hpp>
#include <ergon/sensors/probe/call_settings.hpp>

#include <functional>

namespace ergon {

class CallCollector;

/// Records every call of programs that are built with -finstrument-functions or have scopes from
/// <ergon/scope.h>. Give it to one monitor, and start the programs with its environment:
///
///     CallProbe probe{{.roots = {"solve"}}};
///     Child child{{"./solver"}, {}, probe.environment()};
///     auto monitor = meter.monitor({.targets = {Target::process(child.pid())}, .probe = probe});
///     child.release();
///
/// Copies stand for the same probe. A program waits at its first call until the monitor has
/// started, and runs on unrecorded once that has stopped.
class CallProbe {
public:
  /// Throws a UsageError for settings that cannot work, and an Error if the library is not found.
  explicit CallProbe(CallSettings settings = {});

  [[nodiscard]] const CallSettings& settings() const { return settings_; }

  /// Returns this process's environment, as NAME=VALUE, with what loads the probe into a program.
  [[nodiscard]] std::vector<std::string> environment() const;

  /// The sensor calls `hurry`, on a thread of its own, when it needs a tick ahead of time.
  [[nodiscard]] std::unique_ptr<Sensor> make_sensor(std::function<void(MonitorId)> hurry) const;

private:
  CallSettings settings_;
  std::shared_ptr<CallCollector> collector_;
};

} // namespace ergon
