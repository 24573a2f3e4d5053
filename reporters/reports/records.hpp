#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

namespace ergon {

/// One field of a report's line, before it is written in a format.
struct RecordField {
  enum class Form { literal, text, json };

  std::string_view name;
  Form form;
  std::string value; ///< Empty for null.
};

[[nodiscard]] RecordField number_field(std::string_view name, std::optional<std::int64_t> number);
[[nodiscard]] RecordField text_field(std::string_view name, std::string_view text);

// Each returns a whole line.
[[nodiscard]] std::string json_line(std::span<const RecordField> fields);
[[nodiscard]] std::string csv_header(std::span<const RecordField> fields);
[[nodiscard]] std::string csv_line(std::span<const RecordField> fields);

} // namespace ergon
