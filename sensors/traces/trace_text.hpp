#pragma once

#include <ergon/bus/descriptor.hpp>
#include <ergon/sensors/traces/trace_source.hpp>

struct z_stream_s;

namespace ergon::traces {

/// The start of a line or record, made safe for a message.
[[nodiscard]] std::string shown_part(std::string_view text);

/// The text of a file or pipe in UTF-8, unpacked if it is compressed. What it returns stays valid
/// until it reads again.
class TraceText {
public:
  explicit TraceText(TraceSettings settings);
  ~TraceText();

  /// What has been read and not yet consumed.
  [[nodiscard]] std::string_view rest() const { return rest_; }

  void consume(std::size_t size) {
    rest_.remove_prefix(size);
    position_ += size;
  }

  /// How much has been consumed.
  [[nodiscard]] std::uint64_t position() const { return position_; }

  /// Adds to `rest`, or returns false at the end. Throws an Error if `rest` is past the limit.
  bool fill();
  void fill_to(std::size_t size);

  /// Consumes whole lines, or nothing at the end. Only the input's last line can lack its line end.
  [[nodiscard]] std::string_view next_lines();

  /// Tells the listener how far the input is read, which also lets it cancel by throwing.
  void show_progress() const;

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] bool stopped() const { return stopped_; }

  /// Whether the compressed data ended early or was damaged.
  [[nodiscard]] bool broken() const { return in_stream_ && !stopped_; }

private:
  std::size_t read_raw(std::span<char> room);
  std::size_t read_start(std::span<char> room);
  std::size_t unpack(std::span<char> room);
  std::size_t read_plain(std::span<char> room);
  std::size_t narrow(std::span<char> room);
  void refuse_binary(std::string_view start) const;

  TraceSettings settings_;
  std::string name_;
  Descriptor file_;
  std::uint64_t bytes_read_ = 0;
  std::uint64_t bytes_unpacked_ = 0;
  std::uint64_t total_bytes_ = 0;
  std::vector<char> text_;
  std::string_view rest_; ///< In `text_`.
  std::uint64_t position_ = 0;
  std::string wide_; ///< UTF-16 that is yet to be converted.
  std::unique_ptr<void, int (*)(void*)> converter_;
  std::vector<char> packed_;
  std::unique_ptr<z_stream_s> zlib_;
  bool in_stream_ = false;
  bool ended_ = false;
  bool stopped_ = false;
};

} // namespace ergon::traces
