#include <ergon/recording/file/reader.hpp>

#include <ergon/bus/text.hpp>
#include <ergon/recording/file/compression.hpp>

#include <fmt/format.h>
#include <sqlite3.h>

namespace ergon::recording {

namespace {

/// The start of an SQLite file.
class FileHeader {
public:
  static constexpr std::size_t size = 100;

  explicit FileHeader(const std::filesystem::path& path, const std::string& name)
      : bytes_{Database{path, Database::Access::read, "immutable=1", name}.first_bytes(size)} {}

  [[nodiscard]] bool is_sqlite() const { return bytes_.starts_with("SQLite format 3"); }
  [[nodiscard]] bool has_log() const { return number(18, 1) == 2; }
  [[nodiscard]] std::uint64_t version() const { return number(60, 4); }
  [[nodiscard]] std::uint64_t application() const { return number(68, 4); }
  [[nodiscard]] std::uint64_t file_size() const { return number(16, 2) * number(28, 4); }

private:
  [[nodiscard]] std::uint64_t number(std::size_t offset, std::size_t length) const {
    std::uint64_t big_endian = 0;
    for (const char byte : bytes_.substr(offset, length))
      big_endian = big_endian << 8 | static_cast<unsigned char>(byte);
    return big_endian;
  }

  std::string bytes_;
};

void check_header(const FileHeader& header, const std::string& name, std::uint64_t size) {
  if (size == 0)
    throw Error{name + " is not a recording: it is empty"};
  if (!header.is_sqlite())
    throw Error{name + " is not a recording; `ergon record` makes one, and `ergon import` makes "
                       "one from another tool's trace"};
  if (size < FileHeader::size)
    throw Error{fmt::format("{} is truncated: it has only {} bytes", name, size)};
  if (header.application() != application_id || header.version() == 0)
    throw Error{name + " is not a recording, but another program's SQLite database"};
  if (header.version() > format_version)
    throw Error{fmt::format("{} is a recording of format version {}, and this Ergon reads up to "
                            "version {}; it needs a newer Ergon",
                            name, header.version(), format_version)};
}

/// Left to itself, SQLite makes a log and its index beside a file whose header asks for them.
Database open_without_writing(const std::filesystem::path& typed) {
  const auto name = printable(typed.native());
  std::error_code error;
  if (const auto found = status(typed, error); !error && !is_regular_file(found))
    throw Error{name + " is not a recording: it is no regular file"};
  const auto path = canonical(typed, error);
  if (error)
    throw Error{with_errno("cannot read " + name, error.value())};
  const FileHeader header{path, name};
  const auto size = file_size(path);
  check_header(header, name, size);

  const auto has_beside = [&](const char* suffix) {
    return std::filesystem::is_regular_file(path.native() + suffix, error);
  };
  // SQLite would wait for ever to open a pipe of such a name.
  for (const auto* suffix : {"-journal", "-wal", "-shm"})
    if (std::filesystem::exists(path.native() + suffix, error) && !has_beside(suffix))
      throw Error{
          fmt::format("cannot read {0}: {0}{1} beside it is no regular file", name, suffix)};
  if (!has_beside("-wal")) {
    if (size < header.file_size())
      throw Error{fmt::format("{} is truncated: it has {} of its {} bytes", name, size,
                              header.file_size())};
    return {path, Database::Access::read, header.has_log() ? "immutable=1" : "", name};
  }
  if (has_beside("-shm"))
    return {path, Database::Access::read, "readonly_shm=1", name};
  Database with_index_in_memory{path, Database::Access::read, "vfs=unix-none", name};
  with_index_in_memory.execute("PRAGMA locking_mode = EXCLUSIVE");
  return with_index_in_memory;
}

void distrust(Database& database) {
  constexpr std::array<std::pair<int, int>, 7> switches{{{SQLITE_DBCONFIG_DEFENSIVE, 1},
                                                         {SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1},
                                                         {SQLITE_DBCONFIG_ENABLE_FTS3_TOKENIZER, 0},
                                                         {SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, 0},
                                                         {SQLITE_DBCONFIG_ENABLE_TRIGGER, 0},
                                                         {SQLITE_DBCONFIG_ENABLE_VIEW, 0},
                                                         {SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0}}};
  for (const auto& [option, on] : switches)
    sqlite3_db_config(database.handle(), option, on, nullptr);
  sqlite3_limit(database.handle(), SQLITE_LIMIT_ATTACHED, 0);
  std::array<const char*, 3> kept_modules{"json_each", "json_tree", nullptr};
  sqlite3_drop_modules(database.handle(), kept_modules.data());
  database.execute("PRAGMA cell_size_check = ON; PRAGMA temp_store = MEMORY");
}

/// Reading a generated column would evaluate the file's own expression.
void refuse_generated_columns(const Database& database) {
  // SQLite takes a table's `type` in any case, so that column cannot be relied on.
  Statement tables{database, "SELECT name FROM sqlite_schema WHERE rootpage > 0"};
  while (tables.next()) {
    constexpr int hidden = 6;
    Statement columns{database, "PRAGMA main.table_xinfo(" + quoted_name(tables.text(0)) + ")"};
    while (columns.next())
      if (columns.integer(hidden) != 0)
        throw Error{fmt::format("{} is refused: its table {} has a generated column",
                                database.name(), printable(tables.text(0)))};
  }
}

} // namespace

Reader::Reader(const std::filesystem::path& path) : database_{open_without_writing(path)} {
  distrust(database_);
  database_.execute("BEGIN");
  refuse_generated_columns(database_);
  description_ = read_description(database_);
}

std::optional<TimeRange> Reader::extent(std::string_view stream) const {
  Statement ends{database_, "SELECT min(first_ns), max(last_ns) FROM blocks WHERE stream = ?"};
  if (!ends.with(stream).next() || ends.is_null(0))
    return std::nullopt;
  const TimeRange extent{ends.integer(0), ends.integer(1)};
  if (!TimeRange{}.holds(extent.first_ns) || !TimeRange{extent.first_ns}.holds(extent.last_ns))
    throw Error{name() + " is damaged: its times are out of range"};
  return extent;
}

Blocks::Blocks(const Reader& reader, std::string_view stream, TimeRange range)
    : blocks_{reader.database(),
              "SELECT data FROM blocks WHERE id IN (SELECT id FROM blocks WHERE stream = ? AND "
              "last_ns >= ? AND first_ns <= ?) ORDER BY id"} {
  blocks_.with(stream, range.first_ns, range.last_ns);
}

Blocks::Blocks(const Reader& reader, std::string_view stream, std::int64_t first_id,
               std::int64_t last_id)
    : blocks_{reader.database(),
              "SELECT data FROM blocks WHERE +stream = ? AND id BETWEEN ? AND ? ORDER BY id"} {
  blocks_.with(stream, first_id, last_id);
}

std::optional<ByteReader> Blocks::next() {
  if (!blocks_.next())
    return std::nullopt;
  decompress(blocks_.text(0), bytes_);
  return ByteReader{bytes_};
}

bool is_sqlite_file(const std::filesystem::path& path) {
  std::error_code error;
  return is_regular_file(path, error) && FileHeader{path, printable(path.native())}.is_sqlite();
}

} // namespace ergon::recording
