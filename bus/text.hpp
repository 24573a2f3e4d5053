#pragma once

#include <charconv>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ergon {

[[nodiscard]] std::string_view trim(std::string_view text);

/// Lowers ASCII letters only.
[[nodiscard]] std::string lower_case(std::string_view text);

/// Removes from `rest` all up to and including the first separator, and returns what preceded it.
std::string_view take_until(std::string_view& rest, char separator);

/// Removes the next run of characters other than white space from `rest`, and returns it.
std::string_view take_word(std::string_view& rest);

/// Returns the number if the whole text, less surrounding white space, is one.
template <class Number>
[[nodiscard]] std::optional<Number> parse_number(std::string_view text) {
  text = trim(text);
  Number number{};
  auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{} || end != text.data() + text.size())
    return std::nullopt;
  return number;
}

/// Returns up to `most` names that a person who typed `typed` may have meant, nearest first.
[[nodiscard]] std::vector<std::string>
near_names(std::string_view typed, std::span<const std::string> names, std::size_t most);

/// Throws a UsageError saying that `typed` is no known `what`, naming the nearest of `names`.
[[noreturn]] void reject_name(std::string_view what, std::string_view typed,
                              std::span<const std::string> names);

/// Makes any bytes safe for a terminal: control characters and invalid UTF-8 become escapes.
[[nodiscard]] std::string printable(std::string_view text);

/// Returns the length of the valid UTF-8 sequence that starts `text`, or 0 if there is none.
[[nodiscard]] std::size_t utf8_length(std::string_view text);

} // namespace ergon
