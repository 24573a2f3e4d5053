#include <ergon/recording/file/writer.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/recording/file/format.hpp>

#include <fmt/format.h>
#include <sqlite3.h>

namespace ergon::recording {

namespace {

constexpr std::string_view schema = R"(
CREATE TABLE about (name TEXT PRIMARY KEY, value) WITHOUT ROWID;
CREATE TABLE cpus (cpu INTEGER PRIMARY KEY, core INTEGER, package INTEGER);
CREATE TABLE stats (name TEXT PRIMARY KEY, value INTEGER, description TEXT) WITHOUT ROWID;
CREATE TABLE ticks (type TEXT, time_ns INTEGER, interval_ns INTEGER, kind TEXT, target TEXT,
  labels TEXT, flags TEXT, cpu_seconds REAL, counters TEXT, joules REAL, watts REAL,
  power_source TEXT, "values" TEXT);
CREATE TABLE threads (utid INTEGER PRIMARY KEY, tid INTEGER, pid INTEGER, name TEXT,
  reused_ns INTEGER, end_ns INTEGER);
CREATE INDEX threads_by_tid ON threads (tid);
CREATE TABLE thread_targets (utid INTEGER, kind TEXT, target TEXT,
  PRIMARY KEY (utid, kind, target)) WITHOUT ROWID;
CREATE TABLE wait_functions (id INTEGER PRIMARY KEY, name TEXT);
CREATE TABLE blocks (id INTEGER PRIMARY KEY, stream TEXT, first_ns INTEGER, last_ns INTEGER,
  count INTEGER, data BLOB);
CREATE INDEX blocks_by_time ON blocks (stream, last_ns, first_ns);
)";

bool in_transaction(const Database& database) {
  return sqlite3_get_autocommit(database.handle()) == 0;
}

std::int64_t size_in_bytes(const Database& database) {
  Statement pages{database, "PRAGMA page_count"};
  Statement page_size{database, "PRAGMA page_size"};
  pages.next();
  page_size.next();
  return pages.integer(0) * page_size.integer(0);
}

} // namespace

Writer::Writer(const std::filesystem::path& path, bool force, Description description)
    : description_{std::move(description)}, file_{path, force} {
  open("OFF");
  database().execute(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}; {}",
                                 application_id, format_version, schema));
  write_description(database(), description_);
  write_stats(database(), std::nullopt);
  commit();
}

Writer::~Writer() {
  try {
    if (database_ && file_.published())
      leave_one_file();
  } catch (const Error&) { // NOLINT(bugprone-empty-catch)
    // The log stays beside the file, where readers find it.
  }
}

void Writer::open(const std::string& journal_mode) {
  database_.emplace(file_.path(), Database::Access::write, "", file_.name());
  // Waiting for the disk every second would show in what is being measured.
  database_->execute("PRAGMA synchronous = OFF; PRAGMA cache_size = -512; "
                     "PRAGMA secure_delete = OFF; PRAGMA journal_mode = " +
                     journal_mode);
}

Database& Writer::database() {
  if (!in_transaction(*database_))
    database_->execute("BEGIN IMMEDIATE");
  return *database_;
}

void Writer::describe(Description description) {
  description_ = std::move(description);
  write_description(database(), description_);
}

void Writer::add_block(std::string_view stream, TimeRange range, std::size_t count,
                       std::string_view bytes) {
  Statement{database(), "INSERT INTO blocks VALUES (NULL, ?, ?, ?, ?, ?)"}
      .with(stream, range.first_ns, range.last_ns, static_cast<std::int64_t>(count),
            Blob{compressor_.compress(bytes)})
      .next();
}

void Writer::commit() {
  if (!in_transaction(*database_))
    return;
  // A disk that filled up halfway through the copy would leave the file useless without its log.
  file_.reserve(size_in_bytes(*database_));
  database_->execute("COMMIT");
  const int status = sqlite3_wal_checkpoint(database_->handle(), "main");
  if (status != SQLITE_OK && status != SQLITE_BUSY)
    database_->fail();
}

void Writer::publish() {
  commit();
  database_.reset();
  file_.publish();
  open("WAL");
}

void Writer::withdraw() {
  database_.reset();
  ::unlink(file_.path().c_str());
}

void Writer::finish(const AnomalyCounts& counts) {
  description_.finished = true;
  write_description(database(), description_);
  write_stats(database(), counts);
  commit();
  if (file_.published())
    return leave_one_file();
  database_.reset();
  file_.publish();
}

void Writer::leave_one_file() {
  auto database = *std::exchange(database_, {});
  if (in_transaction(database))
    database.execute("ROLLBACK");
  if (database.try_execute("PRAGMA journal_mode = OFF"))
    return;
  // A reader still has the log open. It keeps the old file, and a copy takes the name.
  Draft copy{file_.path(), true};
  Statement vacuum{database, "VACUUM INTO CAST(? AS TEXT)"};
  vacuum.with(Blob{copy.path().native()}).next();
  copy.publish();
}

} // namespace ergon::recording
