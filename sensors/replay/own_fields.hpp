#pragma once

#include <ergon/sensors/replay/record.hpp>

#include <optional>

namespace ergon::replay {

// What the fields of Ergon's own rows mean, whether they come as JSON or as CSV.

/// The parts of an energy's field, such as `dram_joules`.
struct EnergyField {
  std::string reading;      ///< The name of the column that a meter would have made.
  std::string source_field; ///< The field that says whether it was measured.
};

[[nodiscard]] std::optional<EnergyField> energy_field(std::string_view name);

/// Returns the column for a path such as "cores.0.counters.cycles", or none if formulas derive it.
[[nodiscard]] std::optional<Column> sensed_column(std::string_view path);

/// Sets what every row must have. Throws BadRecord if any of it is missing or wrong.
void identify_row(Record& record, std::optional<std::int64_t> time_ns,
                  std::optional<std::int64_t> interval_ns, std::string_view kind);

/// Marks the figure that a key of `flags` stands for.
void flag_figure(Record& record, const ColumnCatalog& catalog, std::string_view key,
                 std::string_view flag);

} // namespace ergon::replay
