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

/// The targets of HWPC reports that stand for the machine's row and, as Ergon writes it, the other.
inline constexpr std::string_view hwpc_machine = "all";
inline constexpr std::string_view hwpc_other = "[other]";

inline constexpr std::string_view package_joules_name = "package_joules";
inline constexpr std::string_view psys_joules_name = "psys_joules";
inline constexpr std::string_view msr_aperf_name = "msr/aperf/";
inline constexpr std::string_view msr_mperf_name = "msr/mperf/";

struct HwpcName {
  std::string_view event;  ///< In an HWPC report.
  std::string_view column; ///< In a frame.
};

inline constexpr std::array rapl_events{
    HwpcName{"RAPL_ENERGY_PKG", package_joules_name},
    HwpcName{"RAPL_ENERGY_DRAM", "dram_joules"},
    HwpcName{"RAPL_ENERGY_PSYS", psys_joules_name},
};

inline constexpr std::array msr_events{
    HwpcName{"APERF", msr_aperf_name},
    HwpcName{"MPERF", msr_mperf_name},
    HwpcName{"TSC", "msr/tsc/"},
};

} // namespace ergon
