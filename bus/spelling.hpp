#pragma once

#include <ergon/bus/figure.hpp>

#include <array>

namespace ergon {

// What the writers of Ergon's formats and their readers must agree on.

struct MarkName {
  Mark mark;
  std::string_view name;
};

inline constexpr std::array mark_names{
    MarkName{Mark::scaled, "scaled"},         MarkName{Mark::user_only, "user_only"},
    MarkName{Mark::partial, "partial"},       MarkName{Mark::measured, "measured"},
    MarkName{Mark::attributed, "attributed"}, MarkName{Mark::estimated, "estimated"},
};

/// Whether CSV puts an apostrophe before this text, lest a spreadsheet take it for a formula. A
/// text that looks guarded already is guarded again, so that a reader can always undo it.
constexpr bool needs_csv_guard(std::string_view text) {
  const auto first = text.find_first_not_of('\'');
  return first != std::string_view::npos &&
         std::string_view{"=+-@\t\r"}.find(text[first]) != std::string_view::npos;
}

/// HWPC reports give RAPL energy in the unit of perf's power events.
inline constexpr double rapl_units_per_joule = 4294967296.0;

struct RaplEvent {
  std::string_view event;   ///< Its name in an HWPC report.
  std::string_view reading; ///< The name of its column.
};

inline constexpr std::array rapl_events{
    RaplEvent{"RAPL_ENERGY_PKG", "package_joules"},
    RaplEvent{"RAPL_ENERGY_DRAM", "dram_joules"},
    RaplEvent{"RAPL_ENERGY_PSYS", "psys_joules"},
};

} // namespace ergon
