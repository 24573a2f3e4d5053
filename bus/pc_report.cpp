#include <ergon/bus/pc_report.hpp>

#include <algorithm>

namespace ergon {

std::optional<PCReport> view_counters(MonitorId monitor, const Target& target, const Frame& frame) {
  const auto found = std::ranges::find_if(frame.rows(), [&](const Row& row) {
    return row.kind == target.kind && row.name == target.name;
  });
  const auto row = static_cast<std::size_t>(found - frame.rows().begin());
  if (found == frame.rows().end())
    return std::nullopt;
  PCReport report{monitor, target, frame.tick};
  bool counted = false;
  for (const auto& [column, figures] : frame.series()) {
    if (column->section != Section::counter)
      continue;
    (column->whole() ? report.counts : report.cores[column->core])[column->name] = figures[row];
    counted = counted || figures[row].value > 0;
  }
  if (!counted && !(frame.at(row, Section::reading, columns::processes).value > 0))
    return std::nullopt;
  return report;
}

} // namespace ergon
