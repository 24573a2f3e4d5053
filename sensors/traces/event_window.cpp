#include <ergon/sensors/traces/event_window.hpp>

#include <algorithm>

namespace ergon::traces {

void EventWindow::add_out_of_order(const SchedEvent& event) {
  if (event.ts < released_ns_) {
    ++late_;
    return;
  }
  ++reordered_;
  // Most disorder comes from CPUs whose clocks differ a little, and is cheapest to mend at once.
  constexpr std::size_t near = 256;
  const auto recent = std::span{events_}.last(std::min(near, events_.size()));
  sorted_ = sorted_ && (recent.size() < near || recent.front().ts <= event.ts);
  const auto later =
      sorted_ ? recent.end() - std::ranges::upper_bound(recent, event.ts, {}, &SchedEvent::ts) : 0;
  events_.insert(events_.end() - later, event);
}

void EventWindow::drop(SchedEvent::Type type) {
  std::erase_if(events_, [type](const SchedEvent& event) { return event.type == type; });
}

std::span<const SchedEvent> EventWindow::release(bool all, Diagnostics& diagnostics) {
  if (!std::exchange(sorted_, true))
    std::ranges::stable_sort(events_, {}, &SchedEvent::ts);
  diagnostics.count(Anomaly::trace_events_reordered, std::exchange(reordered_, 0));
  diagnostics.count(Anomaly::trace_events_late, std::exchange(late_, 0));
  released_ = events_.size() - (all ? 0 : std::min(reach_, events_.size()));
  if (released_ > 0)
    released_ns_ = events_[released_ - 1].ts;
  return std::span{events_}.first(released_);
}

void EventWindow::forget_released() {
  events_.erase(events_.begin(),
                events_.begin() + static_cast<std::ptrdiff_t>(std::exchange(released_, 0)));
}

} // namespace ergon::traces
