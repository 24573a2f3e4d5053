#pragma once

#include <ergon/bus/figure.hpp>

#include <optional>
#include <string>
#include <vector>

namespace ergon {

// The cells of the reports' tables. What is unknown is "-".

[[nodiscard]] std::string readable_ns(std::optional<std::int64_t> ns);
[[nodiscard]] std::string readable_number(std::int64_t number);
[[nodiscard]] std::string energy_cell(Figure joules);

/// The marks whose signs `energy_cell` shows.
[[nodiscard]] Mark energy_marks(Figure joules);

/// Adds a cell to each line, padded to the width of the widest.
void add_column(std::vector<std::string>& lines, const std::vector<std::string>& cells,
                bool to_the_left);

} // namespace ergon
