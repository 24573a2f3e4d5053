#include <ergon/reporters/text_buffer.hpp>

#include <charconv>
#include <cmath>

namespace ergon {

namespace {

/// Below this, a double converts to a 64-bit integer.
constexpr double integer_range = 9e18;

} // namespace

void TextBuffer::add_number(double number) {
  char* first = room(longest_number);
  end_at(std::to_chars(first, first + longest_number, number).ptr);
}

void TextBuffer::add_rounded(double number) {
  if (std::abs(number) < integer_range)
    add_integer(std::llrint(number));
  else
    add_number(number);
}

void TextBuffer::add_nine_decimals(double number) {
  constexpr std::int64_t billion = 1'000'000'000;
  const double scaled = number * billion;
  if (scaled < 0 || scaled >= integer_range)
    return add_number(number);
  const std::int64_t billionths = std::llrint(scaled);
  add_integer(billionths / billion);
  const auto fraction = static_cast<std::uint32_t>(billionths % billion);
  if (fraction == 0)
    return;
  // The added billion keeps the leading zeros, and its 1 holds the place of the point.
  char* point = room(longest_number);
  char* end = fmt::format_to(point, FMT_COMPILE("{}"), fraction + std::uint32_t{billion});
  *point = '.';
  while (end[-1] == '0')
    --end;
  end_at(end);
}

void TextBuffer::grow(std::size_t more) {
  bytes_.resize(2 * (size_ + more) + 1);
}

} // namespace ergon
