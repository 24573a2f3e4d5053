#include <ergon/sensors/call_traces/call_nester.hpp>

#include <ergon/sensors/traces/limits.hpp>

#include <algorithm>

namespace ergon::traces {

namespace {

using enum CallRecord::Type;

std::span<const CallRecord> take_tied(std::span<const CallRecord>& records) {
  std::size_t size = 1;
  while (size < records.size() && records[size].ties_with(records[0]))
    ++size;
  return std::exchange(records, records.subspan(size)).first(size);
}

bool takes_time(const CallRecord& record) {
  return record.type == complete && record.amount > 0;
}

struct Edges {
  const CallRecord* last;         ///< The last begin or end.
  const CallRecord* last_closing; ///< The last end of a call that began earlier.
};

Edges edges_of(std::span<const CallRecord> tied) {
  Edges edges{tied.data(), tied.data()};
  int depth = 0;
  for (const auto& record : tied) {
    if (record.type == begin || record.type == CallRecord::Type::end)
      edges.last = &record;
    if (record.type == begin)
      ++depth;
    else if (record.type == CallRecord::Type::end && depth > 0)
      --depth;
    else if (record.type == CallRecord::Type::end)
      edges.last_closing = &record;
  }
  return edges;
}

} // namespace

std::optional<CallNester::Begin> CallNester::Track::take_begin(SymbolId symbol) {
  // Without a bound, a trace whose ends match nothing would take quadratic time.
  constexpr std::size_t reach = 256;
  for (std::size_t back = 1; back <= std::min(reach, begins.size()); ++back) {
    const auto at = begins.end() - static_cast<std::ptrdiff_t>(back);
    if (symbol != 0 && at->symbol != symbol)
      continue;
    const auto found = *at;
    begins.erase(at);
    return found;
  }
  return std::nullopt;
}

bool CallNester::Track::holds(const Begin& begun) const {
  return begun.place < open.size() && open[begun.place].serial == begun.serial;
}

std::int64_t CallNester::Track::limit_ns() const {
  return open.empty() ? never : open.back().limit_ns;
}

inline void CallNester::Track::exit(std::int64_t ts) {
  if (open.back().serial != 0)
    cut_ns = ts;
  events.push_back({ts, 0});
  open.pop_back();
}

inline void CallNester::Track::exit_before(std::int64_t ts) {
  while (limit_ns() < ts)
    exit(limit_ns());
}

void CallNester::look_ahead(std::span<const CallRecord> records) {
  while (!records.empty()) {
    const auto tied = take_tied(records);
    auto& track = tracks_[tied[0].track];
    const bool contested = std::ranges::any_of(tied, takes_time);
    for (const auto& record : tied) {
      if (record.type == begin) {
        track.begins.push_back({record.what, record.ts, tied_durations_.size(), contested});
        limits::depth.check(track.begins.size());
        if (contested)
          tied_durations_.push_back(never);
      } else if (record.type == CallRecord::Type::end) {
        if (const auto begun = track.take_begin(record.what); begun && begun->serial != 0)
          tied_durations_[begun->place] = record.ts - begun->ts;
      }
    }
  }
}

void CallNester::end_look_ahead() {
  for (auto& track : tracks_)
    track.begins.clear();
}

void CallNester::add(std::span<const CallRecord> records) {
  while (!records.empty()) {
    const auto tied = take_tied(records);
    auto& track = tracks_[tied[0].track];
    if (!std::exchange(track.busy, true))
      busy_.push_back(tied[0].track);
    track.exit_before(tied[0].ts);
    if (tied.size() == 1)
      add_one(track, tied[0]);
    else
      add_tied(track, tied);
  }
}

// Begins and ends keep their order, and the complete calls are fitted in between them.
void CallNester::add_tied(Track& track, std::span<const CallRecord> tied) {
  const auto edges = edges_of(tied);
  const auto waits = [&edges](const CallRecord& record) {
    return takes_time(record) || (record.type == complete && &record >= edges.last);
  };
  waiting_.clear();
  for (const auto& record : tied)
    if (waits(record))
      waiting_.push_back(&record);
  std::ranges::sort(waiting_, {}, [](const auto* call) { return std::pair{-call->amount, call}; });
  const bool contested = !waiting_.empty() && takes_time(*waiting_[0]);
  auto next = waiting_.begin();
  for (const auto& record : tied) {
    if (record.type == begin && contested) {
      const auto duration = tied_durations_.front();
      tied_durations_.pop_front();
      const auto encloses = [&](const CallRecord* call) {
        return call < &record ? call->amount >= duration : call->amount > duration && duration > 0;
      };
      for (; &record >= edges.last_closing && next != waiting_.end() && encloses(*next); ++next)
        enter(track, **next);
    }
    if (!waits(record))
      add_one(track, record);
  }
  for (; next != waiting_.end(); ++next)
    enter(track, **next);
}

inline void CallNester::add_one(Track& track, const CallRecord& record) {
  if (record.type == CallRecord::Type::end)
    end(track, record);
  else if (record.type == begin || record.type == complete)
    enter(track, record);
}

inline void CallNester::enter(Track& track, const CallRecord& record) {
  // What ends now is over, unless its own end may yet come, or both it and the new call are points.
  const auto is_over = [&record](const Call& call) {
    if (call.serial != 0)
      return takes_time(record);
    return call.start_ns < record.ts || record.type == begin || takes_time(record);
  };
  while (track.limit_ns() == record.ts && is_over(track.open.back()))
    track.exit(record.ts);
  Call call{record.ts, track.limit_ns(), 0};
  if (record.type == begin) {
    call.serial = ++serials_;
    track.begins.push_back({record.what, record.ts, track.open.size(), call.serial});
  } else if (record.ts + record.amount > call.limit_ns) {
    ++overlapping_;
  } else {
    call.limit_ns = record.ts + record.amount;
  }
  track.open.push_back(call);
  limits::depth.check(track.open.size());
  track.events.push_back({record.ts, record.what});
}

void CallNester::end(Track& track, const CallRecord& record) {
  const auto begun = track.take_begin(record.what);
  if (!begun) {
    ++unmatched_;
    return;
  }
  if (!track.holds(*begun)) {
    overlapping_ += track.cut_ns == record.ts ? 0U : 1U;
    return;
  }
  while (track.open.size() > begun->place + 1) {
    const auto& inner = track.open.back();
    overlapping_ += inner.serial == 0 && inner.limit_ns > record.ts ? 1U : 0U;
    track.exit(record.ts);
  }
  track.events.push_back({record.ts, 0});
  track.open.pop_back();
}

std::vector<std::pair<std::uint32_t, std::vector<CallEvent>>>
CallNester::take(std::int64_t now_ns) {
  std::vector<std::pair<std::uint32_t, std::vector<CallEvent>>> taken;
  std::erase_if(busy_, [&](std::uint32_t index) {
    auto& track = tracks_[index];
    track.exit_before(now_ns);
    if (!track.events.empty())
      taken.emplace_back(index, track.events);
    track.busy = track.limit_ns() != never;
    // An idle thread should not keep the room of its busiest batch.
    if (track.events.size() < track.events.capacity() / 4 || !track.busy)
      track.events = std::vector<CallEvent>{};
    track.events.clear();
    return !track.busy;
  });
  return taken;
}

void CallNester::count(Diagnostics& diagnostics) const {
  std::uint64_t begins = 0;
  std::uint64_t unclosed = 0;
  for (const auto& track : tracks_) {
    begins += track.begins.size();
    unclosed += track.open.size();
  }
  diagnostics.count(Anomaly::call_ends_unmatched, unmatched_);
  diagnostics.count(Anomaly::calls_overlapping, overlapping_ + begins - unclosed);
  diagnostics.count(Anomaly::calls_unclosed, unclosed);
}

} // namespace ergon::traces
