#pragma once

#include <ergon/bus/diagnostics.hpp>
#include <ergon/sensors/replay/record_parser.hpp>

namespace ergon::replay {

/// The records of one file, pipe or connection, whose form it tells from the content. It skips and
/// counts those that are unusable.
class Feed {
public:
  Feed(Descriptor source, std::string name, Intake& intake);

  /// Fills in the next wanted record. Returns false if the stream must be read first, or has
  /// ended. Throws an Error if the stream is of no use at all.
  bool next(Record& record, Diagnostics& diagnostics);

  /// Throws an Error if the stream, which has ended, held no usable record.
  void check_used() const;

  [[nodiscard]] ByteStream& stream() { return stream_; }

  /// The time of the latest record.
  [[nodiscard]] std::int64_t time_ns() const { return time_ns_; }

private:
  bool recognise(Diagnostics& diagnostics);
  bool parse(Record& record, Diagnostics& diagnostics);
  void skip(const std::string& cause, Diagnostics& diagnostics);

  ByteStream stream_;
  Intake& intake_;
  std::unique_ptr<RecordParser> parser_;
  std::uint64_t title_lines_ = 0;
  std::uint64_t skipped_ = 0;
  std::string first_cause_;
  bool used_any_ = false;
  std::int64_t time_ns_ = -1;
};

} // namespace ergon::replay
