#pragma once

#include <ergon/bus/recipe.hpp>
#include <ergon/recording/file/reader.hpp>

namespace ergon {

/// Shows a reporter what it would have seen of a recording's monitor: each tick, then the totals.
/// It takes the frames whose middle is in the range, and throws an Error if there is none.
void report_ticks(const recording::Reader& reader, recording::TimeRange range,
                  Recipe<Reporter> recipe);

} // namespace ergon
