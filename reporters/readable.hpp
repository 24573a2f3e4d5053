#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace ergon {

/// Returns four digits with an SI prefix and the unit, as in "412.0 ms" or "1.310 kJ".
[[nodiscard]] std::string readable_amount(double value, std::string_view unit);

/// Returns a count in at most seven characters: all its digits, or four and a prefix.
[[nodiscard]] std::string readable_count(double count);

/// Returns the local time of day, with or without milliseconds.
[[nodiscard]] std::string time_of_day(std::int64_t time_ns, bool milliseconds);

/// Returns how many columns of a terminal a printable text takes.
[[nodiscard]] std::size_t display_width(std::string_view text);

/// Takes out the middle of a printable text that is wider than `width`, which is at least 3.
[[nodiscard]] std::string shortened(std::string_view text, std::size_t width);

} // namespace ergon
