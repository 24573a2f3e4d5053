#pragma once

#include <ergon/bus/frame.hpp>

namespace ergon {

/// What a thread is doing. Recordings hold these numbers, so new ones go at the end.
enum class ThreadState : std::uint8_t {
  running,
  runnable,  ///< R: it waits for a CPU.
  preempted, ///< R+: the same, having lost its CPU within the kernel.
  sleeping,  ///< S
  blocked,   ///< D: a sleep that no signal ends.
  killable,  ///< DK: a sleep that only a fatal signal ends.
  idle,      ///< I: a kernel thread without work.
  stopped,   ///< T
  traced,    ///< t
  parked,    ///< P
  dead,      ///< X
  zombie,    ///< Z
  exited,    ///< x: what kernels before 4.14 say for both of those.
  off_cpu,   ///< Off: it gave up its CPU, and the source does not say why.
};

/// The groups of states that summaries add up.
enum class StateGroup : std::uint8_t { running, runnable, sleeping, blocked, unknown, ended };

/// Returns "Running", "Off", or the kernel's letters.
[[nodiscard]] std::string_view to_string(ThreadState state);

[[nodiscard]] constexpr StateGroup group_of(ThreadState state) {
  switch (state) {
  case ThreadState::running: return StateGroup::running;
  case ThreadState::runnable:
  case ThreadState::preempted: return StateGroup::runnable;
  case ThreadState::blocked:
  case ThreadState::killable: return StateGroup::blocked;
  case ThreadState::dead:
  case ThreadState::zombie:
  case ThreadState::exited: return StateGroup::ended;
  case ThreadState::off_cpu: return StateGroup::unknown;
  default: return StateGroup::sleeping;
  }
}

enum class IoWait : std::uint8_t { unknown, no, yes };

/// A position in a batch's `functions`. The first, 0, is the empty name and stands for none.
using FunctionId = std::int32_t;

inline constexpr int unknown_tid = -1;

/// One thing that the scheduler did. Thread 0 is the idle thread, and in a switch also any thread
/// that is not followed. Members that a type does not use keep their defaults.
struct SchedEvent {
  enum class Type : std::uint8_t {
    switched, ///< On `cpu`, `tid` left in `state` and `other` came in.
    waking,   ///< `other` woke `tid`.
    reason,   ///< `tid` waits, or waited, in the function `other`, with `io_wait`.
    created,  ///< `other` started `tid`, which is now runnable.
    found,    ///< `tid` is followed from now on, and is in `state`; if running, on `cpu`.
    ended,    ///< `tid` is followed no further. A switch to a dead state says so too.
    lost,     ///< `other` events are missing here.
  };

  std::int64_t ts = 0; ///< Nanoseconds: Unix time if live, else on the trace's own clock.
  std::int32_t tid = 0;
  std::int32_t other = 0;
  std::int16_t cpu = 0;
  Type type = Type::switched;
  ThreadState state = ThreadState::running;
  IoWait io_wait = IoWait::unknown;

  [[nodiscard]] static SchedEvent switched(std::int64_t ts, int cpu, int prev, ThreadState state,
                                           int next) {
    return {ts, prev, next, static_cast<std::int16_t>(cpu), Type::switched, state};
  }
  [[nodiscard]] static SchedEvent waking(std::int64_t ts, int tid, int waker) {
    return {ts, tid, waker, 0, Type::waking};
  }
  [[nodiscard]] static SchedEvent reason(std::int64_t ts, int tid, IoWait io_wait,
                                         FunctionId function) {
    return {ts, tid, function, 0, Type::reason, ThreadState::running, io_wait};
  }
  [[nodiscard]] static SchedEvent created(std::int64_t ts, int tid, int creator) {
    return {ts, tid, creator, 0, Type::created};
  }
  [[nodiscard]] static SchedEvent found(std::int64_t ts, int tid, ThreadState state, int cpu) {
    return {ts, tid, 0, static_cast<std::int16_t>(cpu), Type::found, state};
  }
  [[nodiscard]] static SchedEvent ended(std::int64_t ts, int tid) {
    return {ts, tid, 0, 0, Type::ended};
  }
  [[nodiscard]] static SchedEvent lost(std::int64_t ts, std::uint64_t events);

  bool operator==(const SchedEvent&) const = default;
};

/// What is known of a thread. It replaces what earlier batches said of that tid.
struct ThreadInfo {
  int tid = 0;
  int pid = 0;      ///< 0 if unknown.
  std::string name; ///< Empty if unknown.

  /// The targets, or rows of a split, that it counts in, without the four fixed rows. It is null
  /// for a thread of no target, such as a mere waker, and for all threads of an imported trace.
  RowsPtr rows;
};

/// The scheduler's events in a stretch of time. A monitor's batches follow each other without gap
/// or overlap, and their events are in order of time, within `begin_ns` to `end_ns`.
struct SchedBatch {
  std::int64_t begin_ns = 0;
  std::int64_t end_ns = 0;
  std::vector<SchedEvent> events;

  /// The threads that are new, renamed or in other rows. This holds for the whole batch.
  std::vector<ThreadInfo> threads;

  /// The names of all functions so far. It only grows, and is shared until it does. Never null.
  std::shared_ptr<const std::vector<std::string>> functions = no_functions();

  bool whole_machine = false; ///< Every thread is followed, and not only those of the targets.
  bool switches_only = false; ///< There are no wakings or reasons, and a wait's state is Off.

  [[nodiscard]] static std::shared_ptr<const std::vector<std::string>> no_functions();
};

/// How many events one frame holds at most, which is 100 MB.
inline constexpr std::size_t most_frame_events = 4 << 20;

/// Replaces the events of the batches past `most` by one that says how many were lost, and returns
/// that number. What they say of threads and functions stays.
std::uint64_t drop_excess_events(SchedBatches& batches, std::size_t most = most_frame_events);

} // namespace ergon
