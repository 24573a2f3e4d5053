#pragma once

#include <ergon/actors/settings.hpp>
#include <ergon/app/arguments.hpp>

namespace ergon::app {

/// Reads what a monitor measures, but not where its results go.
using ReadSettings = MonitorSettings (*)(const Arguments& arguments);

/// Runs the monitors of the file that --config names until they end or a signal stops them, and
/// reads it again at each SIGHUP. Throws what ended one of them early.
void run_service(const Options& options, const Arguments& typed, ReadSettings read_settings);

} // namespace ergon::app
