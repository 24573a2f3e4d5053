#include <ergon/reporters/reports/records.hpp>

#include <ergon/reporters/csv_text.hpp>
#include <ergon/reporters/json_text.hpp>

#include <fmt/format.h>

namespace ergon {

namespace {

std::string joined_cells(std::span<const RecordField> fields,
                         std::string (*cell_of)(const RecordField&)) {
  std::string line;
  for (const auto& field : fields)
    line.append(&field == fields.data() ? "" : ",").append(cell_of(field));
  return line;
}

} // namespace

RecordField number_field(std::string_view name, std::optional<std::int64_t> number) {
  return {name, RecordField::Form::literal, number ? std::to_string(*number) : ""};
}

RecordField text_field(std::string_view name, std::string_view text) {
  return {name, RecordField::Form::text, std::string{text}};
}

std::string json_line(std::span<const RecordField> fields) {
  const auto member = [](const RecordField& field) {
    const auto value =
        field.form == RecordField::Form::text ? json_string(field.value) : field.value;
    return fmt::format("\"{}\":{}", field.name, field.value.empty() ? "null" : value);
  };
  return fmt::format("{{{}}}\n", joined_cells(fields, member));
}

std::string csv_header(std::span<const RecordField> fields) {
  const auto heading = [](const RecordField& field) { return std::string{field.name}; };
  return joined_cells(fields, heading) + '\n';
}

std::string csv_line(std::span<const RecordField> fields) {
  const auto cell = [](const RecordField& field) {
    return field.form == RecordField::Form::literal ? field.value : csv_cell(field.value);
  };
  return joined_cells(fields, cell) + '\n';
}

} // namespace ergon
