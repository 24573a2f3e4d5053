#pragma once

#include <ergon/actors/meter.hpp>
#include <ergon/app/signals.hpp>

namespace ergon::app {

struct CommandResult {
  int status = 0;      ///< The command's exit status, or 128 plus the signal that killed it.
  int interrupted = 0; ///< A signal that asked Ergon to end meanwhile, or 0.
  Summary summary;
  double wall_seconds = 0; ///< From its release to its end, without the readings on either side.
};

/// The signals that `measure_command` needs. Make them before the Meter.
[[nodiscard]] Signals command_signals();

/// Runs a command to its end as the first target of a new monitor. Signals that are sent to Ergon
/// alone are passed on to it. Throws an ExecError if it cannot be executed.
[[nodiscard]] CommandResult measure_command(Meter& meter, MonitorSettings settings,
                                            const std::vector<std::string>& command,
                                            Signals& signals,
                                            const std::vector<int>& silenced = {});

/// The same without a monitor.
[[nodiscard]] CommandResult run_unmeasured(const std::vector<std::string>& command,
                                           Signals& signals, const std::vector<int>& silenced);

} // namespace ergon::app
