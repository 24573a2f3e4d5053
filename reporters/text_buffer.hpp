#pragma once

#include <cstdint>
#include <cstring>
#include <fmt/compile.h>
#include <string_view>
#include <vector>

namespace ergon {

/// The text of one tick. Unlike a string's, its appends are inlined, which halves a row's cost.
class TextBuffer {
public:
  void add(std::string_view text) {
    std::memcpy(room(text.size()), text.data(), text.size());
    size_ += text.size();
  }

  void add(char letter) {
    *room(1) = letter;
    ++size_;
  }

  void add_integer(std::int64_t number) {
    end_at(fmt::format_to(room(longest_number), FMT_COMPILE("{}"), number));
  }

  /// These three take finite numbers. The first adds the shortest text that reads back the same.
  void add_number(double number);
  void add_rounded(double number);
  void add_nine_decimals(double number);

  [[nodiscard]] std::string_view view() const { return {bytes_.data(), size_}; }
  void clear() { size_ = 0; }

private:
  static constexpr std::size_t longest_number = 32;

  char* room(std::size_t size) {
    if (bytes_.size() - size_ <= size) [[unlikely]]
      grow(size);
    return bytes_.data() + size_;
  }

  void end_at(const char* end) { size_ = static_cast<std::size_t>(end - bytes_.data()); }
  void grow(std::size_t more);

  std::vector<char> bytes_;
  std::size_t size_ = 0;
};

} // namespace ergon
