#include <ergon/reporters/page/page_text.hpp>

#include <ergon/bus/text.hpp>
#include <ergon/reporters/experiments/renderers.hpp>
#include <ergon/reporters/json_text.hpp>
#include <ergon/reporters/readable.hpp>
#include <ergon/reporters/table.hpp>

#include <algorithm>
#include <fmt/format.h>

namespace ergon::page {

std::string object_of(Members members) {
  std::string text = "{";
  for (const auto& [key, value] : members)
    text.append(text.size() > 1 ? ",\"" : "\"").append(key).append("\":").append(value);
  return text += '}';
}

std::string array_of(std::span<const std::string> items) {
  return fmt::format("[{}]", fmt::join(items, ","));
}

std::string text_of(std::string_view text, std::size_t width) {
  return json_string(shortened(printable(text), width));
}

std::string texts_of(std::span<const std::string> texts) {
  std::vector<std::string> items;
  for (const auto& text : texts)
    items.push_back(text_of(text));
  return array_of(items);
}

std::string number_of(double value, int digits) {
  return std::isfinite(value) ? fmt::format("{:.{}g}", value, digits) : "null";
}

std::string integer_of(std::optional<std::int64_t> value) {
  return value ? std::to_string(*value) : "null";
}

std::string count_of(std::size_t count) {
  return std::to_string(count);
}

std::string words_of(Mark marks) {
  return fmt::format("\"{}\"", fmt::join(names_of_marks(marks), ", "));
}

std::string legend_json(Mark marks) {
  return json_string(legend_of(marks));
}

std::size_t name_width(std::size_t names, std::size_t bytes) {
  return std::clamp<std::size_t>(bytes / std::max<std::size_t>(names, 1), 16, 2000);
}

void PackedNumbers::add(std::int64_t number) {
  constexpr std::int64_t goes_on = 32;
  number = std::max<std::int64_t>(number, 0);
  do {
    const auto letter =
        static_cast<char>('?' + number % goes_on + (number >= goes_on ? goes_on : 0));
    letters_ += letter == '\\' ? '!' : letter;
    number /= goes_on;
  } while (number > 0);
}

} // namespace ergon::page
