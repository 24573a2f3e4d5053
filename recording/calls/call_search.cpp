#include <ergon/recording/calls/call_search.hpp>

#include <algorithm>

namespace ergon::recording {

namespace {

/// Stands in the list of open calls for one that is not to be given.
constexpr auto passed_over = std::numeric_limits<std::size_t>::max();

} // namespace

CallSearch::CallSearch(const CallStore& store, CallFilter filter)
    : store_{store}, filter_{std::move(filter)} {
  auto& range = filter_.range;
  range = {std::clamp(range.first_ns, -latest_ns, latest_ns),
           std::clamp(range.last_ns, -latest_ns, latest_ns)};
}

bool CallSearch::has_point(std::int64_t first_ns, std::int64_t last_ns) const {
  const auto origin = filter_.range.first_ns - 1;
  const auto end = filter_.range.last_ns;
  first_ns = std::max(first_ns, origin);
  if (first_ns > std::min(last_ns, end))
    return false;
  const auto past = (first_ns - origin) % filter_.resolution_ns;
  return last_ns >= end || past == 0 || filter_.resolution_ns - past <= last_ns - first_ns;
}

bool CallSearch::takes(const Call& call) const {
  const auto end_ns = call.dur < 0 ? latest_ns + 1 : call.ts + call.dur;
  return call.ts >= filter_.earliest_start_ns && call.ts <= filter_.range.last_ns &&
         end_ns >= filter_.range.first_ns &&
         (filter_.resolution_ns <= 1 || has_point(call.ts, end_ns - 1));
}

bool CallSearch::start_thread() {
  for (const auto& threads = store_.threads(); next_thread_ < threads.size();) {
    thread_ = &threads[next_thread_++];
    if (thread_->blocks.empty() || !filter_.threads.takes(*thread_))
      continue;
    // Calls that never closed touch any later range, so the last block is always a candidate.
    const std::span all{thread_->blocks};
    const auto from_ns = std::max(filter_.range.first_ns, filter_.earliest_start_ns);
    blocks_ = {std::ranges::partition_point(
                   all.first(all.size() - 1),
                   [&](const CallBlock& block) { return block.range.last_ns < from_ns; }),
               all.end()};
    given_depth_ = 0;
    return true;
  }
  return false;
}

void CallSearch::read_entries(const CallBlock& block) {
  store_.read_events(block, events_);
  const auto wanted_depth = filter_.depth.value_or(0);
  for (const auto& [ts, symbol] : events_.events) {
    if (symbol != 0) {
      const auto depth = static_cast<std::uint32_t>(open_.size() + 1);
      const bool wanted = wanted_depth == 0 || wanted_depth == depth;
      open_.push_back(wanted ? calls_.size() : passed_over);
      if (wanted)
        calls_.push_back({ts, -1, thread_->pid, thread_->tid, depth, symbol});
    } else if (!open_.empty()) {
      if (open_.back() != passed_over)
        calls_[open_.back()].dur = ts - calls_[open_.back()].ts;
      open_.pop_back();
    }
  }
}

void CallSearch::find_ends() {
  const auto outermost = static_cast<std::size_t>(
      std::ranges::find_if(open_, [](std::size_t call) { return call != passed_over; }) -
      open_.begin());
  for (const auto& later : blocks_) {
    if (open_.size() <= outermost)
      break;
    if (later.least_depth >= open_.size())
      continue;
    store_.read_head(later, head_);
    for (; open_.size() > later.least_depth; open_.pop_back())
      if (const auto exit = head_.open.size() - open_.size();
          open_.back() != passed_over && exit < head_.exits.size())
        calls_[open_.back()].dur = head_.exits[exit] - calls_[open_.back()].ts;
  }
}

void CallSearch::read_block() {
  const auto& block = blocks_.front();
  blocks_ = blocks_.subspan(1);
  if (block.range.first_ns > filter_.range.last_ns) {
    blocks_ = {};
    return;
  }
  const bool unclosed = blocks_.empty() && block.last_depth > 0;
  const auto last_ns = unclosed ? latest_ns : block.range.last_ns;
  const bool wanted = last_ns >= filter_.range.first_ns &&
                      (filter_.resolution_ns <= 1 || has_point(block.range.first_ns, last_ns));
  const bool depth_is_older = filter_.depth && *filter_.depth <= block.least_depth;
  if (!wanted || (depth_is_older && *filter_.depth <= given_depth_)) {
    given_depth_ = std::min(given_depth_, block.least_depth);
    return;
  }
  store_.read_head(block, head_);
  open_.clear();
  for (const auto& [ts, symbol] : head_.open) {
    const auto depth = static_cast<std::uint32_t>(open_.size() + 1);
    const bool is_new = depth > given_depth_ && filter_.depth.value_or(depth) == depth;
    open_.push_back(is_new ? calls_.size() : passed_over);
    if (is_new)
      calls_.push_back({ts, -1, thread_->pid, thread_->tid, depth, symbol});
  }
  if (depth_is_older)
    open_.resize(std::min(open_.size(), block.least_depth));
  else
    read_entries(block);
  given_depth_ = open_.size();
  find_ends();
  std::erase_if(calls_, [this](const Call& call) { return !takes(call); });
}

std::span<const Call> CallSearch::next() {
  calls_.clear();
  while (calls_.empty() && filter_.depth != 0U && (!blocks_.empty() || start_thread())) {
    if (filter_.stop.stop_requested())
      throw Cancelled{};
    read_block();
  }
  return calls_;
}

std::vector<Call> find_calls(const CallStore& store, const CallFilter& filter) {
  std::vector<Call> calls;
  CallSearch search{store, filter};
  for (auto more = search.next(); !more.empty(); more = search.next())
    calls.insert(calls.end(), more.begin(), more.end());
  return calls;
}

std::optional<Call> next_call(const CallStore& store, const CallThread& thread, std::uint32_t depth,
                              std::int64_t from_ns) {
  CallSearch search{
      store, {.threads = {thread.pid, thread.tid}, .depth = depth, .earliest_start_ns = from_ns}};
  const auto calls = search.next();
  return calls.empty() ? std::nullopt : std::optional{calls.front()};
}

SampleSearch::SampleSearch(const CallStore& store, TimeRange range, ThreadChoice threads)
    : store_{store}, range_{range}, threads_{std::move(threads)},
      blocks_{std::in_place, store.reader(), samples_stream, range} {}

std::span<const Sample> SampleSearch::next() {
  samples_.clear();
  while (samples_.empty() && blocks_) {
    store_.reader().decoding([&] {
      if (const auto bytes = blocks_->next())
        decode_samples(*bytes, store_.names().stack_count(), samples_);
      else
        blocks_.reset();
    });
    std::erase_if(samples_, [this](const Sample& sample) {
      return !range_.holds(sample.ts) || !store_.takes(threads_, sample);
    });
  }
  return samples_;
}

} // namespace ergon::recording
