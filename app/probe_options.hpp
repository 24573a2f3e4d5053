#pragma once

#include <ergon/app/arguments.hpp>
#include <ergon/sensors/probe/call_probe.hpp>

namespace ergon::app {

void describe_probe_options(Options& options);

/// Returns none without --calls.
[[nodiscard]] std::optional<CallProbe> chosen_probe(const Arguments& arguments);

} // namespace ergon::app
