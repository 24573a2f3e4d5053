#pragma once

#include <ergon/bus/anomaly.hpp>
#include <ergon/reporters/layout.hpp>
#include <ergon/reporters/text_buffer.hpp>

namespace ergon {

/// Returns a JSON string, quotes included. A byte that is not UTF-8 becomes the text `\xNN`.
[[nodiscard]] std::string json_string(std::string_view text);

/// Returns a row's labels as a JSON object, or nothing if it has none.
[[nodiscard]] std::string json_labels(const Row& row);

/// Returns the anomalies that happened as a JSON object.
[[nodiscard]] std::string json_stats(const AnomalyCounts& counts);

using JsonPath = std::vector<std::string>;

/// Returns the keys of the nested objects that hold a field.
[[nodiscard]] JsonPath objects_around(const Field& field);

/// Returns the text between a member of one object and the key of a member of another.
[[nodiscard]] std::string json_between(const JsonPath& from, const JsonPath& to);

/// Writes the flags of rows as JSON objects.
class JsonFlags {
public:
  void set_fields(std::span<const Field> fields);

  /// The row must have a flagged figure.
  void add(TextBuffer& text, const Layout& layout, std::size_t row) const;

private:
  std::vector<std::string> keys_;
};

/// Adds a known figure's number as JSON and CSV both write it.
inline void add_figure(TextBuffer& text, Shown shown, double value) {
  if (shown == Shown::count)
    text.add_rounded(value);
  else if (shown == Shown::number)
    text.add_number(value);
  else
    text.add_nine_decimals(value);
}

/// Adds what a field shows of a figure, or null.
inline void add_json_value(TextBuffer& text, Shown shown, Figure figure) {
  if (shown != Shown::power_source && figure.known()) {
    add_figure(text, shown, figure.value);
  } else if (const auto source = figure.power_source(); !source.empty()) {
    text.add('"');
    text.add(source);
    text.add('"');
  } else {
    text.add("null");
  }
}

} // namespace ergon
