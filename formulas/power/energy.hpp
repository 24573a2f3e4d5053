#pragma once

#include <ergon/bus/formula.hpp>
#include <ergon/formulas/power/model.hpp>

namespace ergon {

/// The device whose field is plain `joules`.
inline constexpr std::string_view package_device = "package";

[[nodiscard]] std::string reading_name(std::string_view device);
[[nodiscard]] std::string energy_field_name(std::string_view device);
[[nodiscard]] ColumnPtr make_energy_column(std::string_view device);

/// Returns a meter's joules for the tick, or NaN if it has none that can be true.
[[nodiscard]] double read_joules(const Frame& frame, std::string_view reading);

/// The row that holds the most of a column's activity that is known: the machine or the targets.
[[nodiscard]] std::size_t widest_row(std::span<const Figure> figures);

/// Adds `factor` times each figure to the same row. A missing column makes every row unknown.
void add_scaled(std::span<Figure> rows, std::span<const Figure> figures, double factor);

/// Replaces each row's weight with its share of the machine's joules above idle, so that targets +
/// other + idle = machine and no row is negative. `total` is marked measured or estimated.
void share_out(std::span<Figure> rows, Figure total, double idle_joules);

/// Completes rows that hold a model's joules of activity: bounds them, adds idle power, and marks
/// them as estimated.
void finish_estimate(std::span<Figure> rows, const PowerRange& range, double seconds,
                     Diagnostics& diagnostics);

} // namespace ergon
