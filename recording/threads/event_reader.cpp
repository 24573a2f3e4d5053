#include <ergon/recording/threads/event_reader.hpp>

#include <ergon/recording/threads/event_codec.hpp>

#include <algorithm>
#include <numeric>

namespace ergon::recording {

Segments::Segments(const Reader& reader) : reader_{reader} {
  Statement states{reader.database(), "SELECT id, first_ns FROM blocks WHERE stream = ? ORDER BY "
                                      "last_ns, first_ns, id"};
  for (states.with(streams::open_states); states.next();) {
    ids_.push_back(states.integer(0));
    starts_ns_.push_back(states.integer(1));
  }
}

std::size_t Segments::before(std::int64_t ns) const {
  const auto earlier = std::ranges::lower_bound(starts_ns_, ns) - starts_ns_.begin();
  return earlier == 0 ? 0 : static_cast<std::size_t>(earlier - 1);
}

std::vector<StateRow> Segments::pending_at(std::size_t segment) const {
  std::vector<StateRow> rows;
  Blocks state{reader_, streams::open_states, ids_[segment], ids_[segment]};
  reader_.decoding([&] { decode_states(state.next().value_or(ByteReader{}), rows); });
  return rows;
}

Blocks Segments::events(std::size_t first, std::size_t end) const {
  return {reader_, streams::scheduling, ids_[first],
          end < size() ? ids_[end] : std::numeric_limits<std::int64_t>::max()};
}

bool Segments::read(Blocks& blocks, std::vector<SchedEvent>& events) const {
  return reader_.decoding([&] {
    const auto block = blocks.next();
    if (block)
      decode_events(*block, events);
    return block.has_value();
  });
}

StateSearch::StateSearch(const Segments& segments, Filter filter)
    : segments_{segments}, filter_{filter}, segment_{segments.before(filter.starts.first_ns)} {}

std::span<const StateRow> StateSearch::next() {
  rows_.clear();
  while (rows_.empty() && segment_ < segments_.size()) {
    step();
    std::erase_if(rows_, [this](const StateRow& row) { return !filter_.takes(row); });
  }
  return rows_;
}

void StateSearch::step() {
  if (!blocks_)
    return enter_segment();
  if (!segments_.read(*blocks_, events_)) {
    blocks_.reset();
    if (++segment_ == segments_.size())
      rows_ = tracker_->pending();
    return;
  }
  if (const auto tid = filter_.tid)
    std::erase_if(
        events_, [&](const SchedEvent& event) { return event.tid != *tid && event.other != *tid; });
  tracker_->feed(events_, rows_);
}

std::ptrdiff_t StateSearch::wanted_at(std::size_t segment) const {
  return std::ranges::count_if(segments_.pending_at(segment),
                               [this](const StateRow& row) { return filter_.takes(row); });
}

void StateSearch::enter_segment() {
  if (segments_.start_ns(segment_) > filter_.starts.last_ns) {
    // No more wanted rows begin, so their number only falls: skip to where it next does.
    const auto wanted = wanted_at(segment_);
    if (wanted == 0) {
      segment_ = segments_.size();
      return;
    }
    for (auto fewer = segments_.size(); fewer - segment_ > 1;) {
      const auto middle = std::midpoint(segment_, fewer);
      (wanted_at(middle) == wanted ? segment_ : fewer) = middle;
    }
  }
  tracker_.emplace(segments_.pending_at(segment_));
  blocks_.emplace(segments_.events(segment_, segment_ + 1));
}

StatePlayer::StatePlayer(const Segments& segments, std::int64_t from_ns) : segments_{segments} {
  if (segments.size() == 0)
    return;
  const auto first = segments.before(from_ns);
  tracker_ = ThreadTracker{segments.pending_at(first)};
  blocks_.emplace(segments.events(first, segments.size()));
}

void StatePlayer::play_until(std::int64_t ns, const Take& take) {
  while (blocks_) {
    const auto later = std::ranges::upper_bound(unplayed_, ns, {}, &SchedEvent::ts);
    rows_.clear();
    tracker_.feed({unplayed_.begin(), later}, rows_);
    take(rows_);
    unplayed_ = {later, unplayed_.end()};
    if (!unplayed_.empty())
      return;
    if (segments_.read(*blocks_, events_))
      unplayed_ = events_;
    else
      blocks_.reset();
  }
}

} // namespace ergon::recording
