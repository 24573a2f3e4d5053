#pragma once

#include <ergon/bus/recipe.hpp>
#include <ergon/bus/reporter.hpp>

namespace ergon {

/// Makes a reporter see frames joined into ticks of this length, as TickJoiner joins them. With
/// zero it stays as it is.
[[nodiscard]] Recipe<Reporter> in_ticks_of(std::int64_t tick_ns, Recipe<Reporter> reporter);

} // namespace ergon
