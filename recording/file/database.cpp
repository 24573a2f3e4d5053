#include <ergon/recording/file/database.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/bus/text.hpp>

#include <fmt/format.h>
#include <sqlite3.h>

namespace ergon::recording {

namespace {

std::string uri_of(const std::filesystem::path& path, std::string_view parameters) {
  std::string uri = "file://";
  const auto whole = absolute(path);
  for (const char letter : whole.native())
    uri += std::string_view{"%?#"}.find(letter) == std::string_view::npos
               ? std::string{letter}
               : fmt::format("%{:02x}", letter);
  return uri.append("?").append(parameters);
}

/// Python and R refuse a whole table for one text that is not UTF-8.
std::string as_utf8(std::string_view text) {
  std::string valid;
  valid.reserve(text.size());
  while (!text.empty()) {
    const auto length = utf8_length(text);
    if (length == 0)
      valid += printable(text.substr(0, 1));
    valid += text.substr(0, length);
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return valid;
}

sqlite3_stmt* prepare(const Database& database, std::string_view sql) {
  sqlite3_stmt* prepared = nullptr;
  if (sqlite3_prepare_v2(database.handle(), sql.data(), static_cast<int>(sql.size()), &prepared,
                         nullptr) != SQLITE_OK)
    database.fail();
  return prepared;
}

} // namespace

Database::Database(const std::filesystem::path& path, Access access, std::string_view parameters,
                   std::string name)
    : handle_{nullptr, sqlite3_close_v2}, access_{access}, name_{std::move(name)} {
  sqlite3* opened = nullptr;
  const int flags = SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX |
                    (access == Access::read ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE);
  const int status = sqlite3_open_v2(uri_of(path, parameters).c_str(), &opened, flags, nullptr);
  handle_.reset(opened);
  if (status != SQLITE_OK)
    fail();
  constexpr int patience_ms = 1000;
  sqlite3_busy_timeout(handle(), patience_ms);
}

void Database::execute(const std::string& sql) {
  if (!try_execute(sql))
    fail();
}

bool Database::try_execute(const std::string& sql) {
  const int status = sqlite3_exec(handle(), sql.c_str(), nullptr, nullptr, nullptr);
  if (status != SQLITE_OK && status != SQLITE_BUSY)
    fail();
  return status == SQLITE_OK;
}

std::string Database::first_bytes(std::size_t size) const {
  sqlite3_file* file = nullptr;
  sqlite3_file_control(handle(), "main", SQLITE_FCNTL_FILE_POINTER, static_cast<void*>(&file));
  std::string bytes(size, '\0');
  file->pMethods->xRead(file, bytes.data(), static_cast<int>(size), 0);
  return bytes;
}

void Database::fail() const {
  // SQLite keeps no errno for a failed commit, but nothing since has had cause to change it.
  const int latest_errno = errno;
  const int status = sqlite3_errcode(handle());
  const auto what = (access_ == Access::read ? "cannot read " : "cannot write ") + name_;
  const auto reason = printable(sqlite3_errmsg(handle()));
  if (status == SQLITE_ABORT) // One of our own tables failed, and has said why.
    throw Error{sqlite3_errmsg(handle())};
  if (status == SQLITE_FULL)
    throw Error{with_errno(what, ENOSPC)};
  if (status == SQLITE_IOERR || status == SQLITE_CANTOPEN) {
    const int cause = sqlite3_system_errno(handle());
    throw Error{with_errno(what, cause != 0 ? cause : latest_errno)};
  }
  if (status == SQLITE_CORRUPT || status == SQLITE_NOTADB)
    throw Error{fmt::format("{} is damaged: {}", name_, reason)};
  throw Error{fmt::format("{}: {}", what, reason)};
}

Statement::Statement(const Database& database, std::string_view sql)
    : Statement{database, prepare(database, sql)} {}

Statement::Statement(const Database& database, sqlite3_stmt* prepared)
    : database_{&database}, handle_{prepared, sqlite3_finalize} {}

void Statement::reset() {
  sqlite3_reset(handle());
  parameters_given_ = 0;
}

void Statement::check(int status) const {
  if (status != SQLITE_OK)
    database_->fail();
}

void Statement::add(std::nullopt_t /*null*/) {
  check(sqlite3_bind_null(handle(), ++parameters_given_));
}

void Statement::add(std::int64_t number) {
  check(sqlite3_bind_int64(handle(), ++parameters_given_, number));
}

void Statement::add(double number) {
  check(sqlite3_bind_double(handle(), ++parameters_given_, number));
}

void Statement::add(std::string_view text) {
  const auto valid = as_utf8(text);
  check(sqlite3_bind_text64(handle(), ++parameters_given_, valid.data(), valid.size(),
                            SQLITE_TRANSIENT, SQLITE_UTF8));
}

void Statement::add(Blob blob) {
  check(sqlite3_bind_blob64(handle(), ++parameters_given_, blob.bytes.data(), blob.bytes.size(),
                            SQLITE_TRANSIENT));
}

bool Statement::next() {
  const int status = sqlite3_step(handle());
  if (status != SQLITE_ROW && status != SQLITE_DONE)
    database_->fail();
  return status == SQLITE_ROW;
}

bool Statement::is_null(int column) const {
  return sqlite3_column_type(handle(), column) == SQLITE_NULL;
}

std::int64_t Statement::integer(int column) const {
  return sqlite3_column_int64(handle(), column);
}

double Statement::real(int column) const {
  return sqlite3_column_double(handle(), column);
}

std::string_view Statement::text(int column) const {
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(handle(), column));
  return {bytes, static_cast<std::size_t>(sqlite3_column_bytes(handle(), column))};
}

std::string quoted_name(std::string_view name) {
  std::string quoted = "\"";
  for (const char letter : as_utf8(name))
    quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

} // namespace ergon::recording
