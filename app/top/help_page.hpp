#pragma once

#include <ergon/reporters/top/line.hpp>

namespace ergon::app {

/// Returns all the lines of `top`'s help: its keys, what the monitors have said, and its columns.
[[nodiscard]] top::Screen help_page(std::span<const std::string> notices, std::size_t width);

} // namespace ergon::app
