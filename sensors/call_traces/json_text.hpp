#pragma once

#include <ergon/sensors/traces/trace_text.hpp>

#include <optional>

namespace ergon::traces {

/// Whether a text starts as a JSON object or an array of them does.
[[nodiscard]] bool looks_like_json(std::string_view start);

/// Cuts JSON of any size into values, without judging them, so a damaged one costs only itself.
class JsonText {
public:
  /// How far the two `peek_` functions look.
  static constexpr std::size_t small_bytes = 64 << 10;

  explicit JsonText(TraceText& text) : text_{text} {}

  /// Passes white space, commas and colons, and returns the next character, or none at the end.
  [[nodiscard]] std::optional<char> peek();

  /// Consumes the value at `peek`, which stays valid until the next call. Returns none if the
  /// input ends within it.
  [[nodiscard]] std::optional<std::string_view> take_value();

  /// Returns the value at `peek` without consuming it, or nothing if it is large.
  [[nodiscard]] std::string_view peek_small_value();

  /// Returns what is at hand from here to what seems to be the end of an array's element.
  [[nodiscard]] std::string_view peek_elements();

  [[nodiscard]] bool truncated() const { return truncated_; }

private:
  std::string_view at_hand();

  TraceText& text_;
  bool truncated_ = false;
};

} // namespace ergon::traces
