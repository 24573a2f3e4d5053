#pragma once

#include <ergon/sensors/traces/limits.hpp>
#include <ergon/sensors/traces/scanning.hpp>

#include <array>
#include <functional>
#include <memory>
#include <optional>

namespace ergon::traces {

/// A trace event's plain fields. Each is empty if absent. Writers quote numbers and leave ids
/// unquoted as they like, so strings and numbers are both given as their text.
struct EventFields {
  std::string_view whole; ///< The event's JSON.
  std::string_view phase;
  std::string_view name;
  std::string_view ts;
  std::string_view dur;
  std::string_view pid;
  std::string_view tid;
  std::string_view scope;
  std::string_view frame;
  std::string_view id;
};

/// Returns none for a time that is too far from zero.
[[nodiscard]] std::optional<std::int64_t> microseconds_to_ns(std::optional<double> us);

[[nodiscard]] std::optional<std::int64_t> parse_unusual_microseconds(std::string_view number);

/// Returns the nanoseconds. A double would lose them in a Unix time.
[[nodiscard, gnu::always_inline]] inline std::optional<std::int64_t>
parse_microseconds(std::string_view number) {
  constexpr std::size_t most_digits = 16;
  std::uint64_t whole = 0;
  std::size_t at = 0;
  for (; at < number.size() && is_digit(number[at]); ++at)
    whole = whole * 10 + static_cast<unsigned>(number[at] - '0');
  const bool fits = at > 0 && at <= most_digits && whole < latest_event_ns / 1000;
  int tenths_of_ns = 5;
  if (at < number.size() && number[at] == '.') {
    constexpr std::array units{1000, 100, 10, 1, 0};
    ++at;
    for (std::size_t place = 0; at < number.size() && is_digit(number[at]); ++place, ++at)
      tenths_of_ns += units[std::min(place, units.size() - 1)] * (number[at] - '0');
  }
  if (!fits || at != number.size()) [[unlikely]]
    return parse_unusual_microseconds(number);
  return static_cast<std::int64_t>(whole) * 1000 + tenths_of_ns / 10;
}

class EventParser {
public:
  using Handler = std::function<void(const EventFields&)>;

  EventParser();
  ~EventParser();

  /// Hands out the events of a list, all but the last, and stops early at damage. Returns how many
  /// bytes it used.
  std::size_t parse_many(std::string_view events, const Handler& handle);

  /// Returns false if the text is no object. Bytes that JSON forbids in a string are replaced.
  bool parse_one(std::string_view event, const Handler& handle);

private:
  struct State;
  std::unique_ptr<State> state_;
};

} // namespace ergon::traces
