#pragma once

#include <ergon/bus/descriptor.hpp>
#include <ergon/sensors/traces/trace_source.hpp>

struct z_stream_s;

namespace ergon::traces {

/// The text of a file or pipe, unpacked if it is compressed, in runs of whole lines.
class TraceText {
public:
  explicit TraceText(TraceSettings settings);
  ~TraceText();

  /// Returns the next lines, which stay valid until the next call, or nothing at the end. Only the
  /// input's last line can lack its line end.
  [[nodiscard]] std::string_view next();

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] bool stopped() const { return stopped_; }

  /// Whether the compressed data ended early or was damaged.
  [[nodiscard]] bool broken() const { return in_stream_ && !stopped_; }

private:
  std::size_t read_raw(std::span<char> room);
  std::size_t read_start(std::span<char> room);
  std::size_t unpack(std::span<char> room);
  void refuse_binary(std::string_view start) const;

  TraceSettings settings_;
  std::string name_;
  Descriptor file_;
  std::uint64_t bytes_read_ = 0;
  std::uint64_t total_bytes_ = 0;
  std::vector<char> text_;
  std::string_view unfinished_; ///< The start of the next line, in `text_`.
  std::vector<char> packed_;
  std::unique_ptr<z_stream_s> zlib_;
  bool in_stream_ = false;
  bool ended_ = false;
  bool stopped_ = false;
};

} // namespace ergon::traces
