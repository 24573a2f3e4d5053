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

void CustomJoules::apply(Frame& frame, Diagnostics& diagnostics) {
  const auto rows = frame.put(column_);
  std::ranges::copy(frame.find(Section::value, value_), rows.begin());
  PowerRange range;
  if (rows[idle_row].known())
    range.idle_watts = std::max(rows[idle_row].value, 0.0) / frame.tick.seconds();
  if (rows[targets_row].known() && rows[other_row].known())
    rows[machine_row] = {rows[targets_row].value + rows[other_row].value,
                         rows[targets_row].marks | rows[other_row].marks};
  for (auto& row : rows)
    if (!row.known())
      row = {};
  finish_estimate(rows, range, frame.tick.seconds(), diagnostics);
}

} // namespace ergon
