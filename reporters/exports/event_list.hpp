#pragma once

#include <ergon/reporters/exports/spool.hpp>

#include <array>

namespace ergon::exports {

/// The JSON array of a trace that is being written, with an object on each line.
class EventList {
public:
  EventList(Spool& text, std::int64_t origin_ns) : text_{text}, origin_ns_{origin_ns} {}

  /// Starts an object with this text, and returns where the rest of it goes.
  Spool& start(std::string_view head) {
    text_.pass_on();
    if (!std::exchange(empty_, false))
      text_.add(",\n");
    text_.add(head);
    return text_;
  }

  /// The same, for a text that ends in the key of a time stamp.
  Spool& start(std::string_view head, std::int64_t ts) {
    start(head);
    add_microseconds(ts - origin_ns_);
    return text_;
  }

  [[nodiscard]] std::int64_t whole_microseconds(std::int64_t ts) const {
    return (ts - origin_ns_) / 1000;
  }

  void add_microseconds(std::int64_t ns) {
    if (ns < 0) [[unlikely]] {
      text_.add('-');
      ns = -ns;
    }
    text_.add_integer(ns / 1000);
    const auto digit = [rest = ns % 1000](int unit) {
      return static_cast<char>('0' + rest / unit % 10);
    };
    const std::array fraction{'.', digit(100), digit(10), digit(1)};
    text_.add({fraction.data(), fraction.size()});
  }

private:
  Spool& text_;
  std::int64_t origin_ns_;
  bool empty_ = true;
};

} // namespace ergon::exports
