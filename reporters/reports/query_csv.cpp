#include <ergon/reporters/reports/query_csv.hpp>

#include <ergon/reporters/csv_text.hpp>
#include <ergon/reporters/text_buffer.hpp>

#include <fmt/format.h>

namespace ergon {

namespace {

struct CsvValue {
  TextBuffer& text;

  void operator()(std::monostate /*null*/) const {}
  void operator()(std::int64_t number) const { text.add_integer(number); }
  void operator()(double number) const { text.add_number(number); }
  void operator()(std::string_view words) const { text.add(csv_cell(words)); }
  void operator()(recording::Blob blob) const {
    for (const char byte : blob.bytes)
      text.add(fmt::format("{:02x}", static_cast<unsigned char>(byte)));
  }
};

} // namespace

void write_query_csv(recording::Query& query, Output& output) {
  TextBuffer text;
  const auto write_line = [&](const auto& value_at) {
    text.clear();
    for (std::size_t column = 0; column < query.columns().size(); ++column) {
      if (column > 0)
        text.add(',');
      std::visit(CsvValue{text}, value_at(column));
    }
    // Readers skip an empty line, where they should see a row of one empty cell.
    text.add(text.view().empty() ? "\"\"\n" : "\n");
    output.write(text.view());
  };
  output.batch();
  bool more = query.next();
  write_line([&](std::size_t column) { return recording::Query::Value{query.columns()[column]}; });
  for (; more; more = query.next())
    write_line([&](std::size_t column) { return query.value(column); });
  output.flush();
}

} // namespace ergon
