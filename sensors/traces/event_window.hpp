#pragma once

#include <ergon/bus/diagnostics.hpp>
#include <ergon/bus/scheduling.hpp>

namespace ergon::traces {

/// Sorts a stream of events by time, stably, in bounded memory. An event finds its place unless
/// over `reach` later events came before it.
class EventWindow {
public:
  static constexpr std::size_t default_reach = 500'000;

  explicit EventWindow(std::size_t reach = default_reach) : reach_{reach} {}

  void add(const SchedEvent& event) {
    if (event.ts < newest_ns_) [[unlikely]] {
      add_out_of_order(event);
      return;
    }
    newest_ns_ = event.ts;
    events_.push_back(event);
  }

  /// Drops the events of a type that are not released yet.
  void drop(SchedEvent::Type type);

  [[nodiscard]] bool full() const { return events_.size() - released_ >= 2 * reach_; }

  /// Returns the events that nothing can precede any more, or at the end all. They stay valid until
  /// `forget_released`, which must come before the next `add`.
  [[nodiscard]] std::span<const SchedEvent> release(bool all, Diagnostics& diagnostics);
  void forget_released();

private:
  void add_out_of_order(const SchedEvent& event);

  std::size_t reach_;
  std::vector<SchedEvent> events_;
  std::size_t released_ = 0;
  std::int64_t newest_ns_ = 0;
  std::int64_t released_ns_ = 0;
  std::uint64_t reordered_ = 0;
  std::uint64_t late_ = 0;
  bool sorted_ = true;
};

} // namespace ergon::traces
