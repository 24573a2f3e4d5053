#pragma once

#include <ergon/actors/monitor.hpp>
#include <ergon/formulas/calls/flat_profile.hpp>

namespace ergon {

/// The calling-context tree of a monitor's calls or samples, while it runs and after it has ended.
///
///     CallProfiler profiler;
///     auto monitor = meter.monitor({.targets = {Target::app("postgres")},
///                                   .samples = SampleSettings{},
///                                   .reporters = {profiler.reporter()}});
///     const CallTree tree = profiler.snapshot(monitor);
///     for (const FlatRow& row : flat_profile(tree)) ...
///
/// Any thread may call any method. Copies stand for the same profile.
class CallProfiler {
public:
  /// Either may be empty. They are never called at once, and may use the profiler, short of forcing
  /// a snapshot.
  struct Listener {
    /// A tick has brought calls or samples. It runs on one of the Meter's threads, and what it
    /// throws becomes a notice.
    std::function<void()> on_results;
    /// It runs on the thread that called `reset`, which passes on what it throws.
    std::function<void()> on_reset;
  };

  enum class Listening : std::uint64_t {};

  /// By default times are on the CPU clock if the probe reads it, and otherwise on the wall clock.
  /// They are on the wall clock too where CPU time is unknown, which a tree's basis tells.
  explicit CallProfiler(std::optional<CallClock> clock = {});

  /// Goes in the settings of one monitor. It cannot be attached later, since names come only once.
  [[nodiscard]] Recipe<Reporter> reporter() const;

  /// Returns the results up to the latest tick.
  [[nodiscard]] CallTree snapshot() const;

  /// Has its monitor tick now, and returns the results up to then, or up to the monitor's end.
  [[nodiscard]] CallTree snapshot(Monitor& monitor) const;

  /// Forgets the results up to the latest tick. Open calls go on gaining time.
  void reset();

  Listening listen(Listener listener);

  /// Once this returns, no call of the listener begins.
  void stop_listening(Listening listening);

private:
  struct State;
  class Feed;

  std::shared_ptr<State> state_;
};

} // namespace ergon
