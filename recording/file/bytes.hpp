#pragma once

#include <ergon/bus/error.hpp>

#include <bit>
#include <cstdint>
#include <cstring>
#include <vector>

namespace ergon::recording {

static_assert(std::endian::native == std::endian::little, "blocks hold little-endian doubles");

/// A block does not hold what the format says. `Recording` adds the file's name.
class BadBlock : public Error {
public:
  using Error::Error;
};

/// Builds a block from varints, doubles and texts.
class ByteWriter {
public:
  void add_unsigned(std::uint64_t number) {
    constexpr std::size_t longest_varint = 10;
    auto* end = room(longest_varint);
    for (; number >= 0x80; number >>= 7)
      *end++ = static_cast<char>(number | 0x80);
    *end++ = static_cast<char>(number);
    size_ = static_cast<std::size_t>(end - bytes_.data());
  }

  void add_signed(std::int64_t number) {
    add_unsigned(static_cast<std::uint64_t>(number) << 1 ^
                 static_cast<std::uint64_t>(number >> 63));
  }

  void add_double(double number) { add_bytes(&number, sizeof number); }

  void add_text(std::string_view text) {
    add_unsigned(text.size());
    add_bytes(text.data(), text.size());
  }

  [[nodiscard]] std::string_view view() const { return {bytes_.data(), size_}; }
  void clear() { size_ = 0; }

private:
  char* room(std::size_t size) {
    if (bytes_.size() - size_ < size) [[unlikely]]
      bytes_.resize(2 * (size_ + size));
    return bytes_.data() + size_;
  }

  void add_bytes(const void* bytes, std::size_t size) {
    if (size > 0)
      std::memcpy(room(size), bytes, size);
    size_ += size;
  }

  std::vector<char> bytes_;
  std::size_t size_ = 0;
};

/// Takes apart what a ByteWriter built. It trusts nothing, and throws BadBlock.
class ByteReader {
public:
  explicit ByteReader(std::string_view bytes = {}) : rest_{bytes} {}

  std::uint64_t take_unsigned() {
    std::uint64_t number = 0;
    for (unsigned shift = 0; shift < 64 && !rest_.empty(); shift += 7) {
      const auto byte = static_cast<unsigned char>(rest_.front());
      rest_.remove_prefix(1);
      number |= std::uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80)
        return number;
    }
    throw BadBlock{"a block ends in the middle of a number"};
  }

  std::int64_t take_signed() {
    const auto folded = take_unsigned();
    return static_cast<std::int64_t>(folded >> 1 ^ -(folded & 1));
  }

  /// Takes a position in something of this size.
  std::size_t take_below(std::size_t size) {
    const auto number = take_unsigned();
    if (number >= size)
      throw BadBlock{"a block holds a number that is out of range"};
    return number;
  }

  /// Takes the number of items that follow, each of a byte or more.
  std::size_t take_count() { return take_below(rest_.size()); }

  template <class Enum>
  Enum take_enum(Enum last) {
    return static_cast<Enum>(take_below(static_cast<std::size_t>(last) + 1));
  }

  double take_double() {
    double number = 0;
    std::memcpy(&number, take_bytes(sizeof number).data(), sizeof number);
    return number;
  }

  std::string_view take_text() { return take_bytes(take_unsigned()); }

  [[nodiscard]] std::size_t size() const { return rest_.size(); }
  [[nodiscard]] bool empty() const { return rest_.empty(); }

private:
  std::string_view take_bytes(std::size_t size) {
    if (size > rest_.size())
      throw BadBlock{"a block ends early"};
    const auto taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  std::string_view rest_;
};

} // namespace ergon::recording
