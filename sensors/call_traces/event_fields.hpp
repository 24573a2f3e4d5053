#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>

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

/// Returns the nanoseconds, exactly where the number has at most three decimals.
[[nodiscard]] std::optional<std::int64_t> parse_microseconds(std::string_view number);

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
