#pragma once

#include <ergon/reporters/fleet/row_names.hpp>
#include <ergon/reporters/json_text.hpp>

namespace ergon::fleet {

/// Escapes a tag or a field's key. The protocol cannot say a line end, and versions differ over a
/// backslash that is last or precedes a special character, so those become \xNN.
[[nodiscard]] std::string influx_text(std::string_view text);

/// Turns one monitor's frames into InfluxDB's line protocol: a point for each row.
class LineProtocol {
public:
  LineProtocol(About about, const std::string& host, const std::string& monitor);

  void add_frame(TextBuffer& text, const Frame& frame);

  /// Adds a point with the anomalies that have happened, if any has.
  void add_health(TextBuffer& text, const AnomalyCounts& anomalies, std::int64_t time_ns) const;

private:
  [[nodiscard]] std::string series_key(std::string_view scope, Tags tags) const;
  void add_fields(TextBuffer& text, std::size_t row) const;

  About about_;
  Tags common_tags_;
  Layout layout_;
  std::vector<std::string> field_keys_;
  std::vector<std::pair<std::size_t, std::string>> series_; ///< Each row's position and key.
};

} // namespace ergon::fleet
