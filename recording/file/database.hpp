#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

struct sqlite3;
struct sqlite3_stmt;

namespace ergon::recording {

/// Bytes that are not text.
struct Blob {
  std::string_view bytes;
};

/// A connection to an SQLite file, for one thread at a time.
class Database {
public:
  enum class Access { read, write };

  /// `parameters` are those of an SQLite URI. Errors call the file `name`.
  Database(const std::filesystem::path& path, Access access, std::string_view parameters,
           std::string name);

  /// Runs statements that take no values.
  void execute(const std::string& sql);

  /// Like `execute`, but returns false if another connection is in the way.
  [[nodiscard]] bool try_execute(const std::string& sql);

  /// Returns the file's first bytes, or zeros past its end. Closing a descriptor of our own on the
  /// file would release the locks of every connection that this process has to it.
  [[nodiscard]] std::string first_bytes(std::size_t size) const;

  /// Throws an Error that gives the cause of the latest failure.
  [[noreturn]] void fail() const;

  [[nodiscard]] sqlite3* handle() const { return handle_.get(); }
  [[nodiscard]] const std::string& name() const { return name_; }

private:
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
  Access access_;
  std::string name_;
};

/// A prepared statement. It must not outlive its database.
class Statement {
public:
  Statement(const Database& database, std::string_view sql);
  Statement(const Database& database, sqlite3_stmt* prepared);

  /// Starts the statement anew with these values, which it copies.
  template <class... Values>
  Statement& with(const Values&... values) {
    reset();
    (add(values), ...);
    return *this;
  }

  /// Each gives the next parameter its value. NaN is null. Text is made valid UTF-8.
  void add(std::nullopt_t /*null*/);
  void add(std::int64_t number);
  void add(int number) { add(std::int64_t{number}); }
  void add(double number);
  void add(std::string_view text);
  void add(Blob blob);

  template <class Value>
  void add(const std::optional<Value>& value) {
    value ? add(*value) : add(std::nullopt);
  }

  /// Moves to the next row. Returns false if there is none.
  bool next();

  // These read a column of the current row. Text lasts until the next call of `next`.
  [[nodiscard]] bool is_null(int column) const;
  [[nodiscard]] std::int64_t integer(int column) const;
  [[nodiscard]] double real(int column) const;
  [[nodiscard]] std::string_view text(int column) const;

  [[nodiscard]] sqlite3_stmt* handle() const { return handle_.get(); }

private:
  void reset();
  void check(int status) const;

  const Database* database_;
  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> handle_;
  int parameters_given_ = 0;
};

/// Returns a name in the quotes that SQL needs around any identifier.
[[nodiscard]] std::string quoted_name(std::string_view name);

} // namespace ergon::recording
