#pragma once

#include <ergon/formulas/calls/call_ledger.hpp>
#include <ergon/formulas/calls/running_clock.hpp>

#include <optional>

namespace ergon {

/// Builds the calling-context tree of a monitor's calls or samples, from its first frame on. It
/// keeps paths and no events. Where there are both, it takes the kind that comes first.
class LiveCalls {
public:
  LiveCalls() = default;
  LiveCalls(const LiveCalls&) = delete;
  LiveCalls& operator=(const LiveCalls&) = delete;

  /// Calls that are open count up to the frame's end.
  void add(const Frame& frame);

  /// Starts again from zero. Calls that are open go on gaining time, and are not counted again.
  void clear() { ledger_.clear(); }

  /// By default on the CPU clock if the calls came with it, and otherwise on the wall clock.
  [[nodiscard]] CallTree tree(std::optional<CallClock> clock = {}) const;

private:
  using ThreadKey = std::pair<int, int>;
  using Clocks = std::map<int, RunningClock>;

  void place(std::span<const ThreadInfo> threads);
  [[nodiscard]] CallLedger::Account account_of(int tid);
  [[nodiscard]] Clocks running_clocks(const SchedBatches& batches);
  void add_calls(const CallBatch& batch, Clocks& clocks);
  void add_slice(const ThreadCalls& calls, std::optional<std::int64_t> until_ns, Clocks& clocks);

  CallNames names_;
  CallLedger ledger_{names_, false};
  std::optional<bool> sampled_;
  bool own_clock_ = false; ///< The calls come with their thread's CPU clock.
  bool scheduled_ = false; ///< The frames come with the scheduler's events.
  ProbeCost probe_;
  TidTable<CallLedger::Account> accounts_;
  std::map<ThreadKey, CallPosition> positions_; ///< Of the threads that are in a call.
  ThreadTracker tracker_;
  SliceBuilder builder_;
  std::vector<std::int64_t> cpu_ns_;
};

} // namespace ergon
