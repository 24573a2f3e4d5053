#pragma once

#include <string>
#include <string_view>

namespace ergon {

/// Returns a text as one cell. Line ends stay. Other bytes that are not text become `\xNN`.
[[nodiscard]] std::string csv_cell(std::string_view text);

} // namespace ergon
