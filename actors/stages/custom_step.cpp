#include <ergon/actors/stages/custom_step.hpp>

#include <algorithm>

namespace ergon {

Frame LateValues::carrier() && {
  Frame carrier;
  carrier.tick.mergeable = false;
  carrier.tick.data = std::move(*this);
  return carrier;
}

LateValues* LateValues::carried_by(Frame& frame) {
  return frame.tick.interval_ns == 0 ? std::any_cast<LateValues>(&frame.tick.data) : nullptr;
}

bool has_column(const Frame& frame, const Column& column) {
  return !frame.find(column.section, column.name).empty();
}

void copy_columns(const Frame& from, std::span<const ColumnPtr> columns, Frame& to) {
  for (const auto& column : columns) {
    const auto figures = to.put(column);
    if (const auto given = from.find(column->section, column->name); given.size() == figures.size())
      std::ranges::copy(given, figures.begin());
  }
}

} // namespace ergon
