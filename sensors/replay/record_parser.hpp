#pragma once

#include <ergon/sensors/replay/byte_stream.hpp>
#include <ergon/sensors/replay/record.hpp>

namespace ergon::replay {

class RecordParser {
public:
  virtual ~RecordParser() = default;

  /// Fills an empty record from the start of the stream. Returns false if that holds no whole
  /// record yet. Throws BadRecord, having consumed the record.
  virtual bool next(ByteStream& stream, Record& record) = 0;
};

[[nodiscard]] std::unique_ptr<RecordParser> make_json_parser(Intake& intake);

/// Returns a parser for a stream that starts with this line, or none if it is no header.
[[nodiscard]] std::unique_ptr<RecordParser> make_csv_parser(std::string_view line, Intake& intake);

/// Reads the JSON that Ergon's CSV has in its `labels` and `flags` cells. Either may be empty.
void read_json_cells(std::string_view labels, std::string_view flags, const Intake& intake,
                     Record& record);

} // namespace ergon::replay
