#pragma once

#include <ergon/actors/meter.hpp>
#include <ergon/app/signals.hpp>

namespace ergon::app {

/// Runs a new monitor until it ends or one of the signals comes. Throws what ended it early.
void monitor_until_stopped(Meter& meter, MonitorSettings settings, Signals& signals);

} // namespace ergon::app
