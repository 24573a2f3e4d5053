#pragma once

#include <ergon/actors/settings.hpp>
#include <ergon/app/arguments.hpp>

namespace ergon::app {

// Each `describe` function adds a group of options, and the function after it reads that group.

void describe_machine_options(Options& options);
[[nodiscard]] MeterSettings meter_settings(const Arguments& arguments);

/// Operands are the names of applications.
void describe_target_options(Options& options);
void read_targets(const Arguments& arguments, MonitorSettings& settings);

void describe_counting_options(Options& options);
void describe_power_options(Options& options);

/// Reads whichever of those two groups the command has. Notices go to standard error.
[[nodiscard]] MonitorSettings monitor_settings(const Arguments& arguments);

} // namespace ergon::app
