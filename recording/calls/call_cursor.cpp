#include <ergon/recording/calls/call_cursor.hpp>

#include <algorithm>

namespace ergon::recording {

CallCursor::CallCursor(Tools& tools, const CallThread& thread, std::int64_t from_ns)
    : tools_{tools}, blocks_{thread.blocks}, from_ns_{from_ns} {
  const auto first = std::ranges::partition_point(blocks_, [&](const CallBlock& block) {
    return block.range.last_ns < from_ns && (&block != &blocks_.back() || block.last_depth == 0);
  });
  blocks_ = {first, blocks_.end()};
}

bool CallCursor::pass_whole(const CallBlock& block, const RunningClock* running, const Take& take) {
  auto& slice = tools_.head.slice;
  if (slice.nodes.size() == 1 || block.range.first_ns < from_ns_ ||
      (blocks_.empty() && block.last_depth > 0))
    return false;
  if (!slice.has_cpu && running != nullptr) {
    const auto [first_ns, last_ns] = block.range;
    if (running->at(last_ns) - running->at(first_ns) != last_ns - first_ns)
      return false;
    slice.has_cpu = true;
    for (auto& node : slice.nodes)
      node.cpu_ns = node.ns;
  }
  take(slice);
  return true;
}

void CallCursor::enter(const CallBlock& block, const RunningClock* running) {
  tools_.store.read_events(block, calls_);
  position_ = {block.range.first_ns, 0, tools_.head.open};
  probe_ = tools_.head.slice.probe;
  next_event_ = 0;
  inside_ = true;
  if (block.range.first_ns >= from_ns_)
    return;
  std::ignore = slice_until({from_ns_}, running);
  adrift_ = running != nullptr;
}

/// Without Running rows, the CPU clock is taken to run evenly.
std::int64_t CallCursor::cpu_between_readings(std::int64_t ns, const RunningClock* running) const {
  const auto left_ns = calls_.cpu_ns[next_event_] - position_.cpu_ns;
  if (running != nullptr)
    return position_.cpu_ns + std::min(left_ns, running->at(ns) - running->at(position_.ts));
  return position_.cpu_ns +
         std::llround(static_cast<double>(left_ns) * static_cast<double>(ns - position_.ts) /
                      static_cast<double>(calls_.events[next_event_].ts - position_.ts));
}

CallSlice& CallCursor::slice_until(Cut cut, const RunningClock* running) {
  const auto rest = std::span{calls_.events}.subspan(next_event_);
  const auto events = rest.first(static_cast<std::size_t>(
      std::ranges::partition_point(rest, [cut](const CallEvent& e) { return cut.follows(e.ts); }) -
      rest.begin()));
  const bool own_clock = !calls_.cpu_ns.empty();
  std::span<const std::int64_t> cpu_ns;
  if (own_clock) {
    cpu_ns = std::span{calls_.cpu_ns}.subspan(next_event_, events.size());
    // What the thread has not run since the start, it used before that.
    if (running != nullptr && !events.empty() && std::exchange(adrift_, false))
      position_.cpu_ns =
          std::max(position_.cpu_ns,
                   cpu_ns.front() - running->at(events.front().ts) + running->at(position_.ts));
  } else if (running != nullptr) {
    running->read(events, tools_.cpu_ns);
    cpu_ns = tools_.cpu_ns;
    position_.cpu_ns = running->at(position_.ts);
  }
  auto& slice = tools_.builder.build(position_, events, cpu_ns);
  slice.has_cpu = own_clock || running != nullptr;
  slice.probe = probe_;
  next_event_ += events.size();

  const bool has_more = next_event_ < calls_.events.size();
  inside_ = has_more || (blocks_.empty() && !position_.open.empty());
  if (!inside_)
    return slice;
  auto cpu_at_cut = running != nullptr && !own_clock ? running->at(cut.ns) : position_.cpu_ns;
  if (own_clock && has_more && cut.ns > position_.ts)
    cpu_at_cut = cpu_between_readings(cut.ns, running);
  tools_.builder.extend(position_, cut.ns, cpu_at_cut);
  return slice;
}

void CallCursor::advance(Cut cut, const RunningClock* running, const Take& take) {
  while (inside_ || (!blocks_.empty() && cut.follows(blocks_.front().range.first_ns))) {
    if (tools_.stop.stop_requested())
      throw Cancelled{};
    if (!inside_) {
      const auto& block = blocks_.front();
      blocks_ = blocks_.subspan(1);
      tools_.store.read_head(block, tools_.head);
      if (!cut.follows(block.range.last_ns) || !pass_whole(block, running, take))
        enter(block, running);
      continue;
    }
    take(slice_until(cut, running));
    if (inside_)
      return;
  }
  calls_ = {};
}

} // namespace ergon::recording
