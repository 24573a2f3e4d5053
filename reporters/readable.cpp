#include <ergon/reporters/readable.hpp>

#include <ergon/bus/text.hpp>

#include <array>
#include <cmath>
#include <ctime>
#include <fmt/format.h>

namespace ergon {

std::string readable_amount(double value, std::string_view unit) {
  constexpr std::array prefixes{"n", "u", "m", "", "k", "M", "G", "T", "P", "E"};
  constexpr std::size_t no_prefix = 3;
  constexpr double rounds_to_thousand = 999.95;
  if (value == 0)
    return fmt::format("0 {}", unit);
  const bool seconds = unit == "s";
  if (seconds && value >= rounds_to_thousand)
    return value < 1e6 ? fmt::format("{:.0f} s", value) : fmt::format("{:.0f} h", value / 3600);
  auto prefix = no_prefix;
  for (; std::abs(value) >= rounds_to_thousand && prefix + 1 < prefixes.size(); ++prefix)
    value /= 1000;
  for (; std::abs(value) * 1000 < rounds_to_thousand && prefix > 0; --prefix)
    value *= 1000;
  return fmt::format("{:#.4g} {}{}", value, prefixes.at(prefix), unit);
}

std::string readable_count(double count) {
  return std::abs(count) < 1e6 ? fmt::format("{:.0f}", count) : readable_amount(count, "");
}

std::string time_of_day(std::int64_t time_ns, bool milliseconds) {
  const std::time_t seconds = time_ns / 1'000'000'000;
  std::tm local{};
  ::localtime_r(&seconds, &local);
  auto text = fmt::format("{:02}:{:02}:{:02}", local.tm_hour, local.tm_min, local.tm_sec);
  if (milliseconds)
    text += fmt::format(".{:03}", std::abs(time_ns / 1'000'000 % 1000));
  return text;
}

std::size_t display_width(std::string_view text) {
  // fmt knows which characters are wide, and tells only by how much it pads.
  const auto ample = 2 * text.size();
  return ample - (fmt::formatted_size("{:<{}}", text, ample) - text.size());
}

std::string shortened(std::string_view text, std::size_t width) {
  if (display_width(text) <= width)
    return std::string{text};
  // No character is wider than its bytes, so these two ends fit.
  const auto kept = width - 2;
  auto head = kept / 2;
  auto tail = text.size() - (kept - head);
  while (head > 0 && utf8_length(text.substr(head)) == 0)
    --head;
  while (tail < text.size() && utf8_length(text.substr(tail)) == 0)
    ++tail;
  return fmt::format("{}..{}", text.substr(0, head), text.substr(tail));
}

} // namespace ergon
