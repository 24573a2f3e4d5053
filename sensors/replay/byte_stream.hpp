#pragma once

#include <ergon/bus/descriptor.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace ergon::replay {

/// The bytes of a file, pipe or connection that are read but not yet used.
class ByteStream {
public:
  /// This many bytes past `rest` may be read, as a vectorised parser does.
  static constexpr std::size_t padding = 64;

  ByteStream(Descriptor source, std::string name);

  /// Reads once, which moves `rest`. Throws an Error on failure, or if `rest` is past the limit.
  void read();

  [[nodiscard]] std::string_view rest() const { return {bytes_.data() + first_, end_ - first_}; }
  [[nodiscard]] bool ended() const { return ended_; }

  /// Drops the start of `rest`, whose bytes stay in place until the next `read`.
  void consume(std::size_t size);

  /// Like `consume`, for a caller who knows that the only line end is the last byte.
  void consume_line(std::size_t size) {
    first_ += size;
    ++line_;
  }

  /// Notes that a record starts here, for `place`.
  void mark() { marked_line_ = line_; }

  /// Returns "NAME, line N" for the latest mark.
  [[nodiscard]] std::string place() const;

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] int descriptor() const { return source_.number(); }

private:
  Descriptor source_;
  std::string name_;
  std::vector<char> bytes_;
  std::size_t first_ = 0;
  std::size_t end_ = 0;
  std::uint64_t line_ = 1;
  std::uint64_t marked_line_ = 1;
  bool ended_ = false;
};

} // namespace ergon::replay
