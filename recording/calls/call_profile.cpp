#include <ergon/recording/calls/call_profile.hpp>

#include <ergon/formulas/calls/call_ledger.hpp>
#include <ergon/recording/calls/call_cursor.hpp>
#include <ergon/recording/calls/call_search.hpp>
#include <ergon/recording/frames/frame_blocks.hpp>
#include <ergon/recording/threads/event_reader.hpp>

#include <algorithm>
#include <list>
#include <queue>

namespace ergon::recording {

namespace {

using Cut = CallCursor::Cut;

/// The time whose calls share one frame's joules. The first and the last reach to the recording's
/// ends. A recording without joules to share has one window, without a frame.
struct Window {
  std::int64_t begin_ns = 0;
  Cut end;
  std::optional<Frame> frame;
};

/// Gives the windows that touch a range.
class Windows {
public:
  Windows(const CallStore& store, TimeRange range, bool priced)
      : range_{range}, extent_{store.extent().value_or(range)} {
    const auto ticks = store.reader().extent(streams::frames);
    if (!priced || !ticks)
      return;
    ticks_ = *ticks;
    // With the frames next to the range, whose ends are its windows' ends.
    frames_.emplace(store.reader(), TimeRange{std::min(range.first_ns, ticks_.last_ns) - 1,
                                              std::max(range.last_ns, ticks_.first_ns) + 1});
    upcoming_ = frames_->next();
  }

  std::optional<Window> next() {
    while (upcoming_) {
      const auto tick = upcoming_->tick;
      auto frame = std::exchange(upcoming_, frames_->next());
      if (!end_ns_)
        end_ns_ = tick.time_ns - tick.interval_ns <= ticks_.first_ns
                      ? extent_.first_ns
                      : std::min(range_.first_ns, tick.time_ns - tick.interval_ns);
      const auto begin_ns = *end_ns_;
      const bool last = !upcoming_ || tick.time_ns > range_.last_ns;
      end_ns_ = std::max(begin_ns, tick.time_ns);
      if (last) {
        const bool very_last = tick.time_ns >= ticks_.last_ns;
        upcoming_.reset();
        return Window{begin_ns,
                      {very_last ? extent_.last_ns : std::max(*end_ns_, range_.last_ns),
                       very_last || *end_ns_ <= range_.last_ns},
                      std::move(frame)};
      }
      if (*end_ns_ > range_.first_ns)
        return Window{begin_ns, {*end_ns_}, std::move(frame)};
    }
    if (std::exchange(end_ns_, range_.last_ns))
      return std::nullopt;
    return Window{range_.first_ns, {range_.last_ns, true}};
  }

private:
  TimeRange range_;
  TimeRange extent_;
  TimeRange ticks_;
  std::optional<FrameReader> frames_;
  std::optional<Frame> upcoming_;
  std::optional<std::int64_t> end_ns_; ///< Of the latest window.
};

/// Adds the exact calls of one window after another to a ledger.
class CallFeeder {
public:
  CallFeeder(const CallStore& store, const ProfileScope& scope, CallLedger& ledger,
             const Window& first, bool use_states)
      : scope_{scope}, ledger_{ledger}, tools_{store, scope.stop}, from_ns_{first.begin_ns} {
    for (const auto& thread : store.threads())
      if (!thread.blocks.empty() && (first.frame || scope.threads.takes(thread)))
        unstarted_.push_back(&thread);
    std::ranges::sort(unstarted_, std::greater{}, start_of);
    if (!use_states)
      return;
    // No kernel has such tids. The probe makes them up for threads in other pid namespaces.
    constexpr int made_up_tids = 1 << 22;
    for (const auto* thread : unstarted_)
      if (thread->tid < made_up_tids)
        clocks_[thread->tid] = {};
    player_.emplace(segments_.emplace(store.reader()), from_ns_);
  }

  void feed(const Window& window) {
    play_states(window);
    walks_.remove_if([&](Walk& walk) { return advance(walk, window); });
    for (; !unstarted_.empty() && window.end.follows(start_of(unstarted_.back()));
         unstarted_.pop_back()) {
      const auto& thread = *unstarted_.back();
      Walk walk{{tools_, thread, from_ns_},
                ledger_.account_of(thread.targets),
                scope_.threads.takes(thread),
                clocks_.find(thread.tid)};
      // Most threads end within a window, and then hold no block while others are read.
      if (!advance(walk, window))
        walks_.push_back(std::move(walk));
    }
  }

private:
  struct Walk {
    CallCursor cursor;
    CallLedger::Account account;
    bool wanted;
    RunningClock* clock;
  };

  static std::int64_t start_of(const CallThread* thread) {
    return thread->blocks.front().range.first_ns;
  }

  void play_states(const Window& window) {
    if (!player_)
      return;
    const auto note = [&](const StateRow& row) {
      if (auto* clock = row.state == ThreadState::running ? clocks_.find(row.tid) : nullptr)
        clock->add(row, window.end.ns);
    };
    player_->play_until(window.end.ns, [&](std::span<const StateRow> rows) {
      for (const auto& row : rows)
        if (row.dur >= 0)
          note(row);
    });
    std::ranges::for_each(player_->pending(), note);
  }

  /// Returns whether the thread has ended.
  bool advance(Walk& walk, const Window& window) {
    const auto go = [&](Cut cut, bool wanted) {
      walk.cursor.advance(cut, walk.clock, [&](const CallSlice& slice) {
        ledger_.add(slice, walk.account, wanted);
      });
    };
    if (walk.clock != nullptr)
      walk.clock->forget_before(window.begin_ns);
    if (window.begin_ns < scope_.range.first_ns)
      go({scope_.range.first_ns}, false);
    if (window.end.follows(scope_.range.last_ns)) {
      go({scope_.range.last_ns, true}, walk.wanted);
      go(window.end, false);
    } else {
      go(window.end, walk.wanted);
    }
    return walk.cursor.finished();
  }

  const ProfileScope& scope_;
  CallLedger& ledger_;
  CallCursor::Tools tools_;
  std::int64_t from_ns_;
  std::vector<const CallThread*> unstarted_; ///< The earliest is last.
  std::list<Walk> walks_;
  std::optional<Segments> segments_;
  std::optional<StatePlayer> player_;
  TidTable<RunningClock> clocks_;
};

/// Adds the samples of one window after another to a ledger.
class SampleFeeder {
public:
  SampleFeeder(const CallStore& store, const ProfileScope& scope, CallLedger& ledger,
               const Window& first)
      : store_{store}, scope_{scope}, ledger_{ledger},
        search_{store, {first.begin_ns, first.frame ? latest_ns : first.end.ns}} {
    for (const auto& thread : store.threads())
      accounts_.push_back(ledger.account_of(thread.targets));
  }

  void feed(const Window& window) {
    for (; !later_.empty() && window.end.follows(later_.top().ts); later_.pop())
      add(later_.top());
    // Samples come by CPU, so they are only roughly in order.
    constexpr std::int64_t most_disorder_ns = 2'000'000'000;
    while (latest_read_ns_ - most_disorder_ns <= window.end.ns) {
      if (scope_.stop.stop_requested())
        throw Cancelled{};
      const auto samples = search_.next();
      if (samples.empty())
        break;
      for (const auto& sample : samples) {
        latest_read_ns_ = std::max(latest_read_ns_, sample.ts);
        window.end.follows(sample.ts) ? add(sample) : later_.push(sample);
      }
    }
  }

private:
  struct Later {
    bool operator()(const Sample& a, const Sample& b) const { return a.ts > b.ts; }
  };

  void add(const Sample& sample) {
    const auto* thread = store_.find_thread(sample.pid, sample.tid);
    const auto account =
        thread == nullptr ? ledger_.account_of({})
                          : accounts_[static_cast<std::size_t>(thread - store_.threads().data())];
    ledger_.add(sample, account,
                scope_.range.holds(sample.ts) && store_.takes(scope_.threads, sample));
  }

  const CallStore& store_;
  const ProfileScope& scope_;
  CallLedger& ledger_;
  SampleSearch search_;
  std::vector<CallLedger::Account> accounts_; ///< By thread.
  std::priority_queue<Sample, std::vector<Sample>, Later> later_;
  std::int64_t latest_read_ns_ = -latest_ns;
};

/// How much of a tick lies in a range.
double part_within(const Tick& tick, TimeRange range) {
  const auto outside_ns =
      std::max<std::int64_t>(0, tick.time_ns - range.last_ns) +
      std::max<std::int64_t>(0, range.first_ns - tick.time_ns + tick.interval_ns);
  return outside_ns == 0 ? 1
                         : std::max(0.0, 1 - static_cast<double>(outside_ns) /
                                                 static_cast<double>(tick.interval_ns));
}

} // namespace

CallTree call_tree(const CallStore& store, const ProfileScope& asked) {
  const auto& reader = store.reader();
  const bool sampled = asked.sampled.value_or(!store.has_calls());
  CallLedger ledger{store.names(), sampled};
  const auto extent = store.extent().value_or(TimeRange{0, -1});
  auto scope = asked;
  scope.range = {std::max(asked.range.first_ns, extent.first_ns),
                 std::min(asked.range.last_ns, extent.last_ns)};
  const auto clock = asked.clock.value_or(
      store.has_cpu_clock() && !reader.description().imported ? CallClock::cpu : CallClock::wall);
  if (scope.range.first_ns > scope.range.last_ns)
    return ledger.tree(clock);

  const bool use_states = !sampled && reader.extent(streams::scheduling);
  Windows windows{store, scope.range, sampled || use_states || store.has_cpu_clock()};
  std::optional<SampleFeeder> samples;
  std::optional<CallFeeder> calls;
  while (const auto window = windows.next()) {
    if (sampled)
      (samples ? *samples : samples.emplace(store, scope, ledger, *window)).feed(*window);
    else
      (calls ? *calls : calls.emplace(store, scope, ledger, *window, use_states)).feed(*window);
    if (window->frame)
      ledger.settle(*window->frame,
                    scope.threads.all() ? part_within(window->frame->tick, asked.range) : 0);
  }
  return ledger.tree(clock);
}

} // namespace ergon::recording
