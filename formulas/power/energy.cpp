#include <ergon/formulas/power/energy.hpp>

#include <algorithm>

namespace ergon {

std::string reading_name(std::string_view device) {
  return std::string{device} + "_joules";
}

std::string energy_field_name(std::string_view device) {
  return device == package_device ? std::string{columns::joules} : reading_name(device);
}

ColumnPtr make_energy_column(std::string_view device) {
  return make_column({Section::field, energy_field_name(device), "J"});
}

double read_joules(const Frame& frame, std::string_view reading) {
  const auto figure = frame.at(machine_row, Section::reading, reading);
  return figure.known() && figure.value >= 0 ? figure.value : NAN;
}

std::size_t widest_row(std::span<const Figure> figures) {
  const bool machine_holds_all =
      figures[machine_row].known() && !(figures[targets_row].value > figures[machine_row].value);
  return machine_holds_all ? machine_row : targets_row;
}

void add_scaled(std::span<Figure> rows, std::span<const Figure> figures, double factor) {
  if (figures.empty())
    std::ranges::fill(rows, Figure{});
  for (std::size_t row = 0; row < figures.size(); ++row) {
    rows[row].value += figures[row].value * factor;
    rows[row].marks |= figures[row].marks;
  }
}

void share_out(std::span<Figure> rows, Figure total, double idle_joules) {
  const double idle = std::clamp(idle_joules, 0.0, total.value);
  const double active = total.value - idle;
  // The rows are read at slightly different moments, so the targets can exceed the machine.
  const double whole = rows[machine_row].known() ? rows[widest_row(rows)].value : NAN;
  // By division the whole is exactly 1, so no rounding is left over for the other row.
  const auto part = [&](Figure row) { return whole <= 0 ? row.value * 0 : row.value / whole; };
  const double most = std::fmin(1.0, std::max(part(rows[targets_row]), 0.0));
  const auto source = total.has(Mark::estimated) ? Mark::estimated : Mark::attributed;
  for (auto& row : rows)
    row = {std::clamp(part(row), 0.0, most) * active, row.marks | source};
  rows[machine_row] = total;
  rows[other_row].value = active - rows[targets_row].value;
  rows[idle_row] = {idle, source};
}

void finish_estimate(std::span<Figure> rows, const PowerRange& range, double seconds,
                     Diagnostics& diagnostics) {
  const double idle = range.idle_watts.value_or(0) * seconds;
  const double most = range.max_watts.value_or(INFINITY) * seconds - idle;
  const double whole = rows[widest_row(rows)].value;
  const double scale = whole > most ? most / whole : 1;
  bool raised = false;
  for (auto& row : rows) {
    raised = raised || row.value < 0;
    row = {std::max(row.value, 0.0) * scale, row.marks | Mark::estimated};
  }
  if (raised && rows[machine_row].known())
    rows[machine_row].value = rows[targets_row].value + rows[other_row].value;
  if (scale < 1 || raised)
    diagnostics.count(Anomaly::predictions_clamped, 1);
  rows[machine_row].value += idle;
  rows[idle_row] = {range.idle_watts ? idle : NAN, Mark::estimated};
}

} // namespace ergon
