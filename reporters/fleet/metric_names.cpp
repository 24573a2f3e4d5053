#include <ergon/reporters/fleet/metric_names.hpp>

#include <ergon/bus/spelling.hpp>
#include <ergon/bus/text.hpp>
#include <ergon/reporters/fleet/row_names.hpp>
#include <ergon/reporters/layout.hpp>

#include <fmt/format.h>

namespace ergon::fleet {

namespace {

std::vector<Metric> energy_metrics(const Column& column, Figure figure) {
  const auto device = column.name == columns::joules
                          ? "package"
                          : column.name.substr(0, column.name.size() - columns::joules.size() - 1);
  const auto labels =
      label("device", label_text(device)) + label("power_source", figure.power_source());
  return {{"energy_joules_total", "Energy used. A target's leaves out idle power.", Course::counter,
           labels},
          {"power_watts", "Mean power in the latest tick.", Course::rate, labels}};
}

std::vector<Metric> field_metrics(const Column& column, Figure figure) {
  constexpr double joules_per_kwh = 3.6e6;
  const auto& name = column.name;
  if (name == "machine_joules")
    return {};
  if (column.unit == "J" && (name == columns::joules || name.ends_with("_joules")))
    return energy_metrics(column, figure);
  if (name == columns::cpu_seconds)
    return {{"cpu_seconds_total", "CPU time used."}};
  if (name == "kwh")
    return {{"facility_energy_joules_total", "Energy of the devices counted, times the PUE.",
             Course::counter, "", joules_per_kwh}};
  const auto word = as_word(name);
  if (column.total == Total::sum)
    return {{word + "_total", fmt::format("Total of the field {}.", word)}};
  return {{word, fmt::format("The field {} in the latest tick.", word),
           name == "threads" ? Course::occupancy : Course::level}};
}

std::vector<Metric> counter_metrics(const Column& column) {
  if (column.name == columns::disk_read_bytes)
    return {{"disk_read_bytes_total", "Bytes read from storage."}};
  if (column.name == columns::disk_write_bytes)
    return {{"disk_written_bytes_total", "Bytes written to storage."}};
  return {{"events_total", "Hardware and kernel events counted.", Course::counter,
           label("event", label_text(column.name))}};
}

std::vector<Metric> value_metrics(const Column& column) {
  const auto labels = label("name", label_text(column.name));
  std::vector<Metric> metrics{
      {"value", "A custom formula's output in the latest tick.", Course::level, labels}};
  if (column.total == Total::sum)
    metrics.push_back(
        {"value_accumulated", "A custom formula's output, added up.", Course::tally, labels});
  return metrics;
}

std::vector<Metric> whole_metrics(const Column& column, Figure figure) {
  switch (column.section) {
  case Section::field: return field_metrics(column, figure);
  case Section::counter: return counter_metrics(column);
  case Section::value: return value_metrics(column);
  case Section::reading: break;
  }
  if (column.name != columns::processes)
    return {};
  return {{"processes", "Processes seen in the latest tick.", Course::occupancy}};
}

} // namespace

std::vector<Metric> metrics_of(const Column& column, Mark marks) {
  const Figure figure{0, marks};
  auto metrics = whole_metrics(column, figure);
  if (!column.whole()) {
    const std::string part = column.core >= 0 ? "core" : "package";
    for (auto& metric : metrics) {
      metric.name.insert(0, part + "_");
      metric.labels += label(part, std::to_string(column.core >= 0 ? column.core : column.package));
    }
  } else if (!metrics.empty()) {
    const Figure flagged{0, Layout::flags({make_column(column)}, figure)};
    for (const auto& [mark, name] : mark_names)
      if (flagged.has(mark))
        metrics.push_back({"flagged_ticks_total",
                           "Ticks in which a figure was scaled, partial, inferred or of user mode.",
                           Course::counter,
                           label("figure", label_text(column.name)) + label("flag", name), 0});
  }
  return metrics;
}

std::string label_text(std::string_view text) {
  std::string escaped;
  for (bool more = true; more;) {
    more = text.find('\n') != std::string_view::npos;
    for (const char c : printable(take_until(text, '\n'))) {
      if (c == '\\' || c == '"')
        escaped += '\\';
      escaped += c;
    }
    escaped += more ? "\\n" : "";
  }
  return escaped;
}

std::string label(std::string_view key, std::string_view escaped) {
  return escaped.empty() ? "" : fmt::format("{}=\"{}\",", key, escaped);
}

} // namespace ergon::fleet
