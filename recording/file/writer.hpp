#pragma once

#include <ergon/recording/file/compression.hpp>
#include <ergon/recording/file/description.hpp>
#include <ergon/recording/file/draft.hpp>
#include <ergon/recording/file/format.hpp>

namespace ergon::recording {

/// Makes a recording. It starts as a draft, which nobody else sees. After `publish` each commit
/// goes through SQLite's write-ahead log, so that readers never hold it up, and is then copied into
/// the file, so that the file is whole without the log.
class Writer {
public:
  Writer(const std::filesystem::path& path, bool force, Description description);
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;

  /// Without `finish`, a published recording keeps what was committed, and a draft is removed.
  ~Writer();

  /// Returns the connection, within a transaction. `publish` closes it, so no statement may be kept
  /// across that.
  [[nodiscard]] Database& database();

  [[nodiscard]] const Description& description() const { return description_; }
  void describe(Description description);

  /// Compresses and adds a block of `count` items.
  void add_block(std::string_view stream, TimeRange range, std::size_t count,
                 std::string_view bytes);

  void commit();
  void publish();

  /// Closes the recording and removes it, published or not.
  void withdraw();

  [[nodiscard]] const Draft& file() const { return file_; }

  /// Commits, and leaves one file.
  void finish(const AnomalyCounts& counts);

private:
  void open(const std::string& journal_mode);
  void leave_one_file();

  Description description_;
  Draft file_;
  std::optional<Database> database_;
  Compressor compressor_;
};

} // namespace ergon::recording
