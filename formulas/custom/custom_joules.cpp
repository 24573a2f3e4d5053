#include <ergon/formulas/custom/custom_joules.hpp>

#include <ergon/bus/error.hpp>

#include <algorithm>

namespace ergon {

std::size_t joules_output(const Declaration& declaration) {
  const auto& outputs = declaration.outputs;
  if (const auto found = std::ranges::find(outputs, "J", &Value::unit); found != outputs.end())
    return static_cast<std::size_t>(found - outputs.begin());
  if (outputs.size() == 1 && outputs.front().unit.empty())
    return 0;
  throw UsageError{"the formula " + declaration.name +
                   " cannot give the joules, as none of its outputs has the unit J"};
}

void IdleAtRest::apply(Frame& frame, Diagnostics& /*diagnostics*/) {
  for (auto& [column, figures] : frame.series())
    if (column->section == Section::counter || column->name == columns::cpu_seconds)
      if (figures[targets_row].known())
        figures[idle_row] = {0};
}

void CustomJoules::apply(Frame& frame, Diagnostics& diagnostics) {
  const auto rows = frame.put(column_);
  std::ranges::copy(frame.find(Section::value, value_), rows.begin());
  PowerRange range;
  if (rows[idle_row].known()) {
    const double idle = std::max(rows[idle_row].value, 0.0);
    range.idle_watts = idle / frame.tick.seconds();
    for (auto& row : rows)
      row.value -= idle;
  }
  if (rows[targets_row].known() && rows[other_row].known())
    rows[machine_row] = {rows[targets_row].value + rows[other_row].value,
                         rows[targets_row].marks | rows[other_row].marks};
  for (auto& row : rows)
    if (!row.known())
      row = {};
  finish_estimate(rows, range, frame.tick.seconds(), diagnostics);
}

} // namespace ergon
