#include <ergon/bus/text.hpp>

#include <ergon/bus/error.hpp>

#include <algorithm>
#include <fmt/format.h>
#include <numeric>

namespace ergon {

namespace {

constexpr bool is_space(char c) {
  return c == ' ' || (c >= '\t' && c <= '\r');
}

/// Counts the insertions, deletions, replacements and swaps of neighbours between two texts.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> older(b.size() + 1);
  std::vector<std::size_t> old(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), std::size_t{0});
  for (std::size_t i = 1; i <= a.size(); ++i) {
    older.swap(old);
    old.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        row[j] = std::min(row[j], older[j - 2] + 1);
    }
  }
  return row.back();
}

struct RankedName {
  bool far;
  std::size_t distance;
  std::string_view name;
  auto operator<=>(const RankedName&) const = default;
};

std::vector<RankedName> rank_names(std::string_view typed, std::span<const std::string> names) {
  constexpr std::size_t longest_compared = 128;
  const auto wanted = lower_case(typed.substr(0, longest_compared));
  std::vector<RankedName> ranked;
  for (const auto& name : names) {
    const auto candidate = lower_case(std::string_view{name}.substr(0, longest_compared));
    const auto distance = edit_distance(wanted, candidate);
    const bool near = distance <= std::max<std::size_t>(1, wanted.size() / 3) ||
                      (wanted.size() >= 3 && candidate.find(wanted) != std::string::npos);
    ranked.push_back({!near, distance, name});
  }
  std::sort(ranked.begin(), ranked.end());
  ranked.erase(std::unique(ranked.begin(), ranked.end()), ranked.end());
  return ranked;
}

} // namespace

std::string_view trim(std::string_view text) {
  while (!text.empty() && is_space(text.front()))
    text.remove_prefix(1);
  while (!text.empty() && is_space(text.back()))
    text.remove_suffix(1);
  return text;
}

std::string lower_case(std::string_view text) {
  std::string result{text};
  for (auto& c : result)
    if (c >= 'A' && c <= 'Z')
      c = static_cast<char>(c - 'A' + 'a');
  return result;
}

std::string_view take_until(std::string_view& rest, char separator) {
  const auto taken = rest.substr(0, rest.find(separator));
  rest.remove_prefix(std::min(rest.size(), taken.size() + 1));
  return taken;
}

std::string_view take_word(std::string_view& rest) {
  const auto* first = std::find_if_not(rest.begin(), rest.end(), is_space);
  const auto* last = std::find_if(first, rest.end(), is_space);
  rest = {last, rest.end()};
  return {first, last};
}

std::vector<std::string> near_names(std::string_view typed, std::span<const std::string> names,
                                    std::size_t most) {
  std::vector<std::string> result;
  for (const auto& ranked : rank_names(typed, names))
    if (!ranked.far && result.size() < most)
      result.emplace_back(ranked.name);
  return result;
}

void reject_name(std::string_view what, std::string_view typed,
                 std::span<const std::string> names) {
  constexpr std::size_t most_listed = 12;
  auto message = fmt::format("unknown {} '{}'", what, printable(typed));
  if (const auto ranked = rank_names(typed, names); !ranked.empty())
    message += fmt::format("; did you mean '{}'?", ranked.front().name);
  if (names.size() > 1 && names.size() <= most_listed)
    message += fmt::format(" The choices are {}.", fmt::join(names, ", "));
  throw UsageError{message};
}

std::size_t utf8_length(std::string_view text) {
  if (text.empty())
    return 0;
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80)
    return 1;
  const std::size_t length = 2U + (lead >= 0xe0 ? 1U : 0U) + (lead >= 0xf0 ? 1U : 0U);
  if (lead < 0xc2 || lead > 0xf4 || text.size() < length)
    return 0;
  char32_t point = lead & (0x7fU >> length);
  for (const char c : text.substr(1, length - 1)) {
    if ((c & 0xc0) != 0x80)
      return 0;
    point = point << 6 | (c & 0x3f);
  }
  const bool overlong = (length == 3 && point < 0x800) || (length == 4 && point < 0x10000);
  const bool surrogate = point >= 0xd800 && point <= 0xdfff;
  return overlong || surrogate || point > 0x10ffff ? 0 : length;
}

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const auto length = utf8_length(text);
    const auto lead = static_cast<unsigned char>(text[0]);
    const bool c1_control = length == 2 && lead == 0xc2 && (text[1] & 0xe0) == 0x80;
    const bool escaped = length == 0 || lead < 0x20 || lead == 0x7f || c1_control;
    if (escaped)
      result += fmt::format("\\x{:02x}", lead);
    else
      result += text.substr(0, length);
    text.remove_prefix(escaped ? 1 : length);
  }
  return result;
}

} // namespace ergon
