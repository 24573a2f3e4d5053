#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ergon::top {

/// What a piece of text is. The terminal chooses how that looks.
enum class Style : std::uint8_t {
  plain,
  faint,
  strong,
  label,
  good,
  warning,
  alarm,
  heading,
  chosen
};

enum class Align : std::uint8_t { left, right };

struct Size {
  std::size_t width = 0;
  std::size_t height = 0;

  bool operator==(const Size&) const = default;
};

/// Returns any bytes as characters that the locale's terminal shows as text. Controls, invalid
/// UTF-8, marks that reorder a line, and characters that the locale lacks become escapes.
[[nodiscard]] std::wstring visible(std::string_view text);

/// Returns how many columns the result of `visible` takes.
[[nodiscard]] std::size_t columns_of(std::wstring_view text);

/// Returns `fancy` if the locale can show block characters, else `ascii`.
[[nodiscard]] std::string_view glyphs(std::string_view fancy, std::string_view ascii);

/// Returns one character for each value: blank if it is unknown, the lowest if it is 0, and the
/// highest at `full`.
[[nodiscard]] std::string sparkline(std::span<const float> values, double full);

/// One line of a screen. What is added past its width is cut off.
class Line {
public:
  struct Run {
    std::wstring text;
    Style style = Style::plain;

    bool operator==(const Run&) const = default;
  };

  explicit Line(std::size_t width) : room_{width} {}

  Line& add(std::string_view text, Style style = Style::plain);

  /// Adds a text padded or cut to exactly `width` columns, if the line has that many left.
  Line& add(std::string_view text, Style style, std::size_t width, Align align = Align::left);

  [[nodiscard]] std::size_t room() const { return room_; }
  [[nodiscard]] const std::vector<Run>& runs() const { return runs_; }

  bool operator==(const Line&) const = default;

private:
  void append(std::wstring text, Style style, std::size_t width, Align align);

  std::size_t room_;
  std::vector<Run> runs_;
};

using Screen = std::vector<Line>;

} // namespace ergon::top
