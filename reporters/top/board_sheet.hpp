#pragma once

#include <ergon/reporters/top/board.hpp>
#include <ergon/reporters/top/sheet.hpp>

namespace ergon::top {

/// The titles of the columns that keys and options sort by.
namespace titles {
inline constexpr auto name = "NAME";
inline constexpr auto watts = "WATTS";
inline constexpr auto joules = "JOULES";
inline constexpr auto cpu = "CPU%";
} // namespace titles

/// Returns a process's name, or any other row's.
[[nodiscard]] const std::string& name_of(const Row& row);

/// Returns a board's rows as a table, without the fixed ones. A sparkline is scaled to its own
/// peak, or to `least_peak_watts` if that is more, so that next to nothing does not look like much.
[[nodiscard]] Sheet sheet_of(const Board& board, Split by, double least_peak_watts);

} // namespace ergon::top
