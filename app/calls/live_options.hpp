#pragma once

#include <ergon/app/arguments.hpp>

namespace ergon::app {

/// Adds the options of `monitor` that say what it shows of its samples.
void describe_live_function_options(Options& options);

/// Returns how many functions each tick lists, or none without --samples.
[[nodiscard]] std::optional<std::size_t> functions_to_show(const Arguments& arguments,
                                                           std::string_view format);

} // namespace ergon::app
