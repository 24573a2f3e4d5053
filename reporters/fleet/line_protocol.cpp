#include <ergon/reporters/fleet/line_protocol.hpp>

#include <ergon/bus/spelling.hpp>
#include <ergon/bus/text.hpp>

#include <algorithm>
#include <fmt/format.h>

namespace ergon::fleet {

std::string influx_text(std::string_view text) {
  constexpr std::string_view special = ", =";
  const auto plain = printable(text);
  std::string escaped;
  for (std::size_t i = 0; i < plain.size(); ++i) {
    if (special.find(plain[i]) != std::string_view::npos)
      escaped += '\\';
    escaped += plain[i];
    if (plain[i] == '\\' && (i + 1 == plain.size() || plain[i + 1] == '\\' ||
                             special.find(plain[i + 1]) != std::string_view::npos))
      escaped += "x5c";
  }
  return escaped;
}

LineProtocol::LineProtocol(About about, const std::string& host, const std::string& monitor)
    : about_{std::move(about)}, common_tags_{{"guest", about_.guest ? "true" : "false"},
                                             {"host", influx_text(host)},
                                             {"monitor", influx_text(monitor)}} {}

std::string LineProtocol::series_key(std::string_view scope, Tags tags) const {
  tags.insert(tags.end(), common_tags_.begin(), common_tags_.end());
  std::ranges::sort(tags);
  auto key = fmt::format("ergon_{}", scope);
  for (const auto& [name, value] : tags)
    if (!value.empty())
      key += fmt::format(",{}={}", name, value);
  return key;
}

void LineProtocol::add_frame(TextBuffer& text, const Frame& frame) {
  const auto changes = layout_.update(frame, about_.shows_machine);
  if (changes.fields) {
    field_keys_.clear();
    for (const auto& field : layout_.fields())
      field_keys_.push_back(fmt::format(",{}=", influx_text(field.path())));
  }
  if (changes.rows) {
    series_.clear();
    for (auto& row : name_rows(frame, about_, influx_text)) {
      row.labels.insert(row.labels.end(), {{"kind", std::string{row.kind}}, {"target", row.name}});
      series_.emplace_back(
          row.position,
          series_key(scope_names.at(static_cast<std::size_t>(row.scope)), std::move(row.labels)));
    }
  }
  for (const auto& [row, key] : series_) {
    text.add(key);
    text.add(" interval_ns=");
    text.add_integer(frame.tick.interval_ns);
    text.add('i');
    add_fields(text, row);
    text.add(' ');
    text.add_integer(frame.tick.time_ns);
    text.add('\n');
  }
}

void LineProtocol::add_fields(TextBuffer& text, std::size_t row) const {
  // The protocol's integers have 64 bits.
  constexpr double largest_count = 8e18;
  std::string flags;
  const auto* keys = field_keys_.data();
  for (const auto& field : layout_.fields()) {
    const std::string_view key = *keys++;
    const auto figure = layout_.figure(field, row);
    if (!figure.known() || (field.shown == Shown::power_source && figure.power_source().empty()) ||
        (field.shown == Shown::count && std::abs(figure.value) > largest_count))
      continue;
    text.add(key);
    add_json_value(text, field.shown, figure);
    if (field.shown == Shown::count)
      text.add('i');
    const Figure flagged{0, field.column->whole() ? Layout::flags(field, figure) : Mark::none};
    for (const auto& [mark, name] : mark_names)
      if (flagged.has(mark))
        flags += fmt::format("{}.{}=true", key.substr(0, key.size() - 1), name);
  }
  text.add(flags);
}

void LineProtocol::add_health(TextBuffer& text, const AnomalyCounts& anomalies,
                              std::int64_t time_ns) const {
  std::string fields;
  for (std::size_t i = 0; i < anomalies.size(); ++i)
    if (anomalies[i] > 0)
      fields += fmt::format(",{}={}i", anomaly_table[i].name, anomalies[i]);
  if (!fields.empty())
    text.add(fmt::format("{} {} {}\n", series_key("health", {}), fields.substr(1), time_ns));
}

} // namespace ergon::fleet
