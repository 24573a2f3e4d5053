#pragma once

#include <ergon/recording/query/call_tables.hpp>

#include <variant>

namespace ergon::recording {

/// One SQL statement that reads a recording's tables, and those that its blocks are shown as.
class Query {
public:
  using Value = std::variant<std::monostate, std::int64_t, double, std::string_view, Blob>;

  /// Throws a UsageError if the text is not one valid statement that only reads. `stop`, from any
  /// thread, makes `next` throw an Error.
  Query(const std::filesystem::path& path, std::string_view sql, std::stop_token stop = {});

  [[nodiscard]] const Reader& reader() const { return reader_; }
  [[nodiscard]] const std::vector<std::string>& columns() const { return columns_; }

  /// Moves to the next row. Returns false if there is none.
  bool next() { return statement_->next(); }

  /// Text lasts until the next row.
  [[nodiscard]] Value value(std::size_t column) const;

private:
  [[nodiscard]] Statement prepare(std::string_view& sql) const;

  Reader reader_;
  std::stop_token stop_;
  CallTables call_tables_{reader_, stop_};
  std::optional<Statement> statement_;
  std::vector<std::string> columns_;
};

} // namespace ergon::recording
