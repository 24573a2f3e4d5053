#pragma once

#include <ergon/reporters/formats.hpp>

namespace ergon {

/// Returns a table or JSON reporter that follows each tick, and the summary, with the `top`
/// functions that ran most in it (0 for all). CSV has one header, so it has the functions alone.
[[nodiscard]] std::unique_ptr<Reporter>
make_top_functions(const FormatSettings& settings, std::size_t top, std::shared_ptr<Output> output);

} // namespace ergon
