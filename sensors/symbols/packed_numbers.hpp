#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

namespace ergon {

/// Returns the number that lies at an offset, in our own byte order, or 0 past the end.
template <class Number>
[[nodiscard]] Number number_at(std::string_view bytes, std::uint64_t offset) {
  Number number = 0;
  if (offset <= bytes.size() && bytes.size() - offset >= sizeof number)
    std::memcpy(&number, bytes.data() + offset, sizeof number);
  return number;
}

/// Returns the first index below `count` that fails a test, or `count`. Those that pass come first.
/// A file may break that promise, which the standard's searches do not allow.
template <class Test>
[[nodiscard]] std::uint64_t first_failing(std::uint64_t count, const Test& passes) {
  std::uint64_t low = 0;
  while (low < count) {
    if (const auto middle = low + (count - low) / 2; passes(middle))
      low = middle + 1;
    else
      count = middle;
  }
  return low;
}

} // namespace ergon
