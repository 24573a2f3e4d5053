#include <ergon/recording/query/query.hpp>

#include <ergon/bus/text.hpp>
#include <ergon/recording/query/thread_state_table.hpp>

#include <sqlite3.h>

namespace ergon::recording {

namespace {

std::string hint_for(std::string_view complaint) {
  if (complaint.starts_with("no such table"))
    return "; the main tables are ticks, threads, thread_state, calls, samples, "
           "flat_profile, call_tree, stats and about";
  if (complaint.starts_with("no such column"))
    return "; `PRAGMA table_info(TABLE)` lists a table's columns";
  if (lower_case(complaint).starts_with("near \"values\""))
    return "; the column \"values\" needs its double quotes";
  return {};
}

} // namespace

Query::Query(const std::filesystem::path& path, std::string_view sql, std::stop_token stop)
    : reader_{path}, stop_{std::move(stop)} {
  constexpr int steps_between_checks = 1000;
  const auto stopped = [](void* token) {
    return static_cast<int>(static_cast<std::stop_token*>(token)->stop_requested());
  };
  if (stop_.stop_possible())
    sqlite3_progress_handler(reader_.database().handle(), steps_between_checks, stopped, &stop_);
  add_thread_state_table(reader_);
  auto statement = prepare(sql);
  if (statement.handle() == nullptr)
    throw UsageError{"the query is empty; try 'SELECT * FROM ticks'"};
  if (sqlite3_stmt_readonly(statement.handle()) == 0 ||
      sqlite3_column_count(statement.handle()) == 0)
    throw UsageError{"a query can only read, as SELECT does"};
  if (prepare(sql).handle() != nullptr)
    throw UsageError{"a query is one statement, and this has several"};
  for (int column = 0; column < sqlite3_column_count(statement.handle()); ++column)
    columns_.emplace_back(sqlite3_column_name(statement.handle(), column));
  statement_.emplace(std::move(statement));
}

Statement Query::prepare(std::string_view& sql) const {
  const auto& database = reader_.database();
  sqlite3_stmt* prepared = nullptr;
  const char* rest = nullptr;
  const int status = sqlite3_prepare_v2(database.handle(), sql.data(), static_cast<int>(sql.size()),
                                        &prepared, &rest);
  if (status == SQLITE_ERROR) {
    const auto complaint = printable(sqlite3_errmsg(database.handle()));
    throw UsageError{"the query is not valid: " + complaint + hint_for(complaint)};
  }
  if (status != SQLITE_OK)
    database.fail();
  sql = {rest, sql.end()};
  return {database, prepared};
}

Query::Value Query::value(std::size_t column) const {
  const auto position = static_cast<int>(column);
  switch (sqlite3_column_type(statement_->handle(), position)) {
  case SQLITE_INTEGER: return statement_->integer(position);
  case SQLITE_FLOAT: return statement_->real(position);
  case SQLITE_TEXT: return statement_->text(position);
  case SQLITE_BLOB: return Blob{statement_->text(position)};
  default: return {};
  }
}

} // namespace ergon::recording
