#pragma once

#include <cstdint>
#include <string_view>

// Steps that take a piece off either end of a text. An import runs them some twenty times a line,
// so they are inline, and know only spaces and tabs.

namespace ergon::traces {

using Text = std::string_view;

constexpr bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

constexpr bool is_blank(char c) {
  return c == ' ' || c == '\t';
}

constexpr void skip_blanks(Text& text) {
  while (!text.empty() && is_blank(text.front()))
    text.remove_prefix(1);
}

constexpr void skip_blanks_back(Text& text) {
  while (!text.empty() && is_blank(text.back()))
    text.remove_suffix(1);
}

[[gnu::always_inline]] constexpr bool eat(Text& text, Text prefix) {
  if (text.size() < prefix.size() ||
      Text::traits_type::compare(text.data(), prefix.data(), prefix.size()) != 0)
    return false;
  text.remove_prefix(prefix.size());
  return true;
}

constexpr bool eat_back(Text& text, char last) {
  if (!text.ends_with(last))
    return false;
  text.remove_suffix(1);
  return true;
}

constexpr Text eat_word(Text& text) {
  std::size_t size = 0;
  while (size < text.size() && !is_blank(text[size]))
    ++size;
  const Text word{text.data(), size};
  text.remove_prefix(size);
  return word;
}

constexpr Text eat_word_back(Text& text) {
  const auto whole = text;
  while (!text.empty() && !is_blank(text.back()))
    text.remove_suffix(1);
  return {whole.data() + text.size(), whole.size() - text.size()};
}

inline constexpr int no_number = -1;

/// Takes a run of digits. Returns `no_number` if there is none, or if it has over nine.
constexpr int eat_number(Text& text) {
  unsigned number = 0;
  std::size_t size = 0;
  for (; size < text.size() && is_digit(text[size]); ++size)
    number = number * 10 + static_cast<unsigned>(text[size] - '0');
  text.remove_prefix(size);
  return size == 0 || size > 9 ? no_number : static_cast<int>(number);
}

/// A run of digits: its value, and ten to the power of its length. Both wrap past 19 digits.
struct Digits {
  std::uint64_t value = 0;
  std::uint64_t scale = 1;
  std::size_t size = 0;
};

constexpr Digits eat_digits_back(Text& text) {
  Digits digits;
  for (; !text.empty() && is_digit(text.back()); text.remove_suffix(1), ++digits.size) {
    digits.value += digits.scale * static_cast<unsigned>(text.back() - '0');
    digits.scale *= 10;
  }
  return digits;
}

constexpr int eat_number_back(Text& text) {
  const auto digits = eat_digits_back(text);
  return digits.size == 0 || digits.size > 9 ? no_number : static_cast<int>(digits.value);
}

} // namespace ergon::traces
