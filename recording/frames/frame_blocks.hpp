#pragma once

#include <ergon/bus/frame.hpp>
#include <ergon/recording/file/reader.hpp>
#include <ergon/recording/file/writer.hpp>

#include <map>
#include <unordered_set>

namespace ergon::recording {

/// Writes frames to the stream `frames`, with every figure exactly as it is.
class FrameWriter {
public:
  explicit FrameWriter(Writer& writer) : writer_{writer} {}

  void add(const Frame& frame);

  /// Ends the block, if it has any frame.
  void flush();

private:
  Writer& writer_;
  ByteWriter bytes_;
  std::size_t count_ = 0;
  TimeRange range_;
  RowsPtr rows_;
  std::vector<ColumnPtr> columns_;
};

/// Reads them back. Frames share their rows and columns for as long as those do not change.
class FrameReader {
public:
  /// Takes the frames of the blocks that overlap `range`, so some may lie outside it.
  explicit FrameReader(const Reader& reader, TimeRange range = {});

  [[nodiscard]] std::optional<Frame> next();

private:
  Frame decode();
  void decode_rows();
  void check_size() const;
  void decode_columns(bool derived);
  std::shared_ptr<const Derivation> decode_expression();

  const Reader& reader_;
  Blocks blocks_;
  std::optional<ByteReader> block_{std::in_place}; ///< None after the last.
  std::uint64_t serial_ = 0;
  std::int64_t total_ns_ = 0;
  std::unordered_set<std::size_t> rows_seen_;    ///< By hash.
  std::unordered_set<std::size_t> columns_seen_; ///< By hash.
  RowsPtr rows_ = make_rows();
  std::vector<ColumnPtr> columns_;
  std::map<std::string, std::shared_ptr<const Derivation>> expressions_; ///< By definition.
};

/// Returns a recorded frame as it was before the power formulas, the custom ones and the
/// aggregator.
[[nodiscard]] Frame readings_of(const Frame& frame, RowsPtr& rows);

} // namespace ergon::recording
