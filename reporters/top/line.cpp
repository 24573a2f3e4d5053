#include <ergon/reporters/top/line.hpp>

#include <ergon/bus/text.hpp>

#include <algorithm>
#include <cmath>
#include <cwchar>
#include <fmt/xchar.h>

namespace ergon::top {

namespace {

bool is_plain_ascii(char letter) {
  return letter >= ' ' && letter <= '~';
}

std::size_t width_of(wchar_t letter) {
  return letter < 0x7f ? 1 : static_cast<std::size_t>(std::max(::wcwidth(letter), 0));
}

/// Accents combine with the letter before them. Other characters without width are joiners,
/// selectors and changes of direction, on whose effect terminals disagree.
bool is_shown(wchar_t letter, bool first) {
  const int width = ::wcwidth(letter);
  const bool combines =
      (letter < 0x2000 && letter != 0x61c) || letter == 0x3099 || letter == 0x309a;
  return width > 0 || (width == 0 && combines && !first);
}

} // namespace

std::wstring visible(std::string_view text) {
  if (std::ranges::all_of(text, is_plain_ascii))
    return {text.begin(), text.end()};
  const auto valid = printable(text);
  std::wstring shown;
  for (std::string_view rest = valid; !rest.empty();) {
    const auto length = utf8_length(rest);
    wchar_t letter = length == 1 ? rest[0] & 0x7f : rest[0] & (0x7f >> length);
    for (const char next : rest.substr(1, length - 1))
      letter = letter << 6 | (next & 0x3f);
    rest.remove_prefix(length);
    if (is_shown(letter, shown.empty()))
      shown += letter;
    else
      shown += fmt::format(L"\\u{{{:x}}}", static_cast<unsigned>(letter));
  }
  return shown;
}

std::size_t columns_of(std::wstring_view text) {
  std::size_t width = 0;
  for (const auto letter : text)
    width += width_of(letter);
  return width;
}

std::string_view glyphs(std::string_view fancy, std::string_view ascii) {
  return ::wcwidth(L'█') == 1 ? fancy : ascii;
}

std::string sparkline(std::span<const float> values, double full) {
  constexpr std::size_t levels = 7;
  const auto steps = glyphs("▁▂▃▄▅▆▇", "_.-=+*#"); // A full block would run into the line above.
  const auto bytes = steps.size() / levels;
  std::string text;
  for (const double value : values) {
    const double share = full > 0 ? std::clamp(value / full, 0.0, 1.0) : 0;
    if (std::isfinite(value))
      text +=
          steps.substr(static_cast<std::size_t>(std::lround(share * (levels - 1))) * bytes, bytes);
    else
      text += ' ';
  }
  return text;
}

Line& Line::add(std::string_view text, Style style) {
  auto shown = visible(text);
  const auto width = columns_of(shown);
  append(std::move(shown), style, width, Align::left);
  return *this;
}

Line& Line::add(std::string_view text, Style style, std::size_t width, Align align) {
  append(visible(text), style, width, align);
  return *this;
}

void Line::append(std::wstring text, Style style, std::size_t width, Align align) {
  width = std::min(width, room_);
  if (width == 0)
    return;
  room_ -= width;
  auto used = columns_of(text);
  if (used > width) {
    for (; used >= width; text.pop_back())
      used -= width_of(text.back());
    text += visible(glyphs("…", ">"));
    ++used;
  }
  if (runs_.empty() || runs_.back().style != style)
    runs_.push_back({{}, style});
  auto& run = runs_.back().text;
  run.append(align == Align::right ? width - used : 0, L' ');
  run += text;
  run.append(align == Align::left ? width - used : 0, L' ');
}

} // namespace ergon::top
