#pragma once

#include <ergon/recording/file/bytes.hpp>
#include <ergon/recording/file/description.hpp>
#include <ergon/recording/file/format.hpp>

namespace ergon::recording {

/// An open recording, as it was at that moment, even if it is still being written. The file may be
/// anyone's: nothing in it is run, and nothing is written anywhere.
class Reader {
public:
  /// Throws an Error that gives the cause if this is no recording that can be read.
  explicit Reader(const std::filesystem::path& path);
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;

  [[nodiscard]] const Database& database() const { return database_; }
  [[nodiscard]] const std::string& name() const { return database_.name(); }
  [[nodiscard]] const Description& description() const { return description_; }

  /// The times that a stream's blocks cover, if it has any.
  [[nodiscard]] std::optional<TimeRange> extent(std::string_view stream) const;

  /// Returns what `decode` does, and turns its BadBlock into an Error about this file.
  template <class Decode>
  auto decoding(Decode&& decode) const {
    try {
      return decode();
    } catch (const BadBlock& bad) {
      throw Error{name() + " is damaged: " + bad.what()};
    }
  }

private:
  Database database_;
  Description description_;
};

/// Goes through some blocks of one stream, in the order in which they were written.
class Blocks {
public:
  /// Takes those that overlap a range.
  Blocks(const Reader& reader, std::string_view stream, TimeRange range);

  /// Takes those with these ids and the ones between.
  Blocks(const Reader& reader, std::string_view stream, std::int64_t first_id,
         std::int64_t last_id);

  /// Returns the next block's content, which lasts until the next call. Throws BadBlock.
  [[nodiscard]] std::optional<ByteReader> next();

private:
  Statement blocks_;
  std::string bytes_;
};

/// Whether a path leads to an SQLite file, as a recording is.
[[nodiscard]] bool is_sqlite_file(const std::filesystem::path& path);

} // namespace ergon::recording
