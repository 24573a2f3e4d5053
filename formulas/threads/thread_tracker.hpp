#pragma once

#include <ergon/bus/scheduling.hpp>
#include <ergon/bus/tid_table.hpp>

namespace ergon {

/// A stretch of time that one thread spent in one state.
struct StateRow {
  std::int64_t ts = 0;
  std::int64_t dur = -1; ///< -1 if it never closed.
  std::int32_t tid = 0;
  std::int32_t waker_tid =
      unknown_tid; ///< Of a runnable row. 0 is an interrupt or the idle thread.
  FunctionId blocked_function = 0;
  std::int16_t cpu = -1; ///< Of a running row.
  ThreadState state = ThreadState::running;
  IoWait io_wait = IoWait::unknown;

  bool operator==(const StateRow&) const = default;
};

/// Turns the scheduler's events, live or imported, into rows of thread states.
///
/// A switch closes the leaving thread's row only if that was running; otherwise events were lost,
/// and the row is given up unclosed. It always closes the row of the thread that comes in. A waking
/// acts on a thread that is known, and neither running nor in R. A reason goes to the thread's
/// latest wait, until it runs again. A dead state's row never closes, and ends what is known.
class ThreadTracker {
public:
  struct Counts {
    std::uint64_t spurious_wakings = 0; ///< Of threads that were running, in R, or unknown.
    std::uint64_t gaps = 0;             ///< Rows given up or cut short for want of an event.
    std::uint64_t events_lost = 0;      ///< The sum of what `lost` events said.
  };

  ThreadTracker() = default;

  /// Goes on from where another tracker was when it returned `pending`.
  explicit ThreadTracker(std::span<const StateRow> pending);

  /// Appends the rows that these events make final. Each thread's rows come in order of time.
  void feed(std::span<const SchedEvent> events, std::vector<StateRow>& rows);

  /// Returns the rows that are not final, by tid and time: each thread's open row, after its closed
  /// wait if a reason may still come for that. They are the tracker's whole state, and at the end
  /// of the events they are the last rows.
  [[nodiscard]] std::vector<StateRow> pending() const;

  [[nodiscard]] const Counts& counts() const { return counts_; }

private:
  /// A row with tid 0 is absent.
  struct Thread {
    StateRow open;
    StateRow wait;
  };

  void leave(const SchedEvent& event, std::vector<StateRow>& rows);
  void enter(const SchedEvent& event, std::vector<StateRow>& rows);
  void wake(const SchedEvent& event, std::vector<StateRow>& rows);
  void explain(const SchedEvent& event);
  void restart(const SchedEvent& event, std::vector<StateRow>& rows);

  TidTable<Thread> threads_;
  Counts counts_;
};

} // namespace ergon
