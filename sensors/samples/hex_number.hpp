#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>

namespace ergon {

/// Returns the number if the whole text is one in hexadecimal, with or without "0x".
[[nodiscard]] inline std::optional<std::uint64_t> hex_number(std::string_view text) {
  if (text.starts_with("0x") || text.starts_with("0X"))
    text.remove_prefix(2);
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, 16);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional{number}
                                                                  : std::nullopt;
}

} // namespace ergon
