#pragma once

#include <ergon/formulas/calls/running_clock.hpp>
#include <ergon/recording/calls/call_store.hpp>

#include <functional>

namespace ergon::recording {

/// Goes through one thread's time and gives its slices: the stored one of a block that it passes
/// whole, and otherwise one built from the events.
class CallCursor {
public:
  /// A point in time, before or after the events that it has.
  struct Cut {
    std::int64_t ns = 0;
    bool after_events = false;

    [[nodiscard]] bool follows(std::int64_t ts) const { return after_events ? ts <= ns : ts < ns; }
  };

  /// What all cursors of a search share.
  struct Tools {
    const CallStore& store;
    std::stop_token stop;
    SliceBuilder builder;
    CallBlockHead head;
    std::vector<std::int64_t> cpu_ns;
  };

  using Take = std::function<void(const CallSlice&)>;

  /// Starts before the events at `from_ns`.
  CallCursor(Tools& tools, const CallThread& thread, std::int64_t from_ns);

  /// `running`, if there is one, stands in for a CPU clock that was not read, and else says when
  /// between two readings the time was used.
  void advance(Cut cut, const RunningClock* running, const Take& take);

  [[nodiscard]] bool finished() const { return blocks_.empty() && !inside_; }

private:
  [[nodiscard]] bool pass_whole(const CallBlock& block, const RunningClock* running,
                                const Take& take);
  void enter(const CallBlock& block, const RunningClock* running);
  [[nodiscard]] CallSlice& slice_until(Cut cut, const RunningClock* running);
  [[nodiscard]] std::int64_t cpu_between_readings(std::int64_t ns,
                                                  const RunningClock* running) const;

  Tools& tools_;
  std::span<const CallBlock> blocks_; ///< Those not entered yet.
  std::int64_t from_ns_;
  bool inside_ = false; ///< In the block of `calls_`, or after it in calls that never closed.
  bool adrift_ = false; ///< It started between two readings of the CPU clock, before the next.
  ThreadCalls calls_;
  std::size_t next_event_ = 0;
  CallPosition position_;
  ProbeCost probe_;
};

} // namespace ergon::recording
