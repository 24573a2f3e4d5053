#pragma once

#include <ergon/app/arguments.hpp>
#include <ergon/sensors/samples/sample_settings.hpp>

namespace ergon::app {

void describe_sample_options(Options& options);

/// Returns none without --samples.
[[nodiscard]] std::optional<SampleSettings> sample_settings(const Arguments& arguments);

} // namespace ergon::app
