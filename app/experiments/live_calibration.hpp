#pragma once

#include <ergon/actors/settings.hpp>
#include <ergon/app/signals.hpp>
#include <ergon/formulas/power/calibrator.hpp>

namespace ergon::app {

/// Whether a meter can be read whose power follows the CPUs.
[[nodiscard]] bool has_cpu_meter(const MeterSettings& machine);

/// Feeds the calibrator with this machine's readings under the built-in loads. Throws an Error
/// before any load runs if no meter gives readings. Returns a signal that cut it short, or 0.
[[nodiscard]] int sample_under_loads(Calibrator& calibrator, const MeterSettings& machine,
                                     std::chrono::nanoseconds duration, Signals& signals);

} // namespace ergon::app
