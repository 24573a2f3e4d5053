#pragma once

#include <ergon/bus/scheduling.hpp>

namespace ergon {

/// A monitor's symbols and stacks are numbered from 1, in the order in which its batches add them.
using SymbolId = std::uint32_t;
using StackId = std::uint32_t;

/// A function, a hand-placed scope, or a slice of an imported trace.
struct Symbol {
  enum class Origin : std::uint8_t { user, kernel, jit, scope };

  std::string name;   ///< Demangled.
  std::string module; ///< The file that holds it. Empty if unknown.
  Origin origin = Origin::user;
  bool named = true; ///< False if `name` only stands in for one that could not be found.

  bool operator==(const Symbol&) const = default;
};

/// A call path: `symbol`, called from the path `caller`, which is 0 for an outermost frame.
struct Stack {
  StackId caller = 0;
  SymbolId symbol = 0;

  bool operator==(const Stack&) const = default;
};

/// The entry to `symbol`, or with the symbol 0 the exit from the thread's innermost open call.
struct CallEvent {
  std::int64_t ts = 0; ///< Nanoseconds: Unix time if live, else on the trace's own clock.
  SymbolId symbol = 0;

  bool operator==(const CallEvent&) const = default;
};

/// One thread's events, in order of time. They go on from that thread's earlier ones, and never
/// exit a call that they did not enter.
struct ThreadCalls {
  int pid = 0;
  int tid = 0;
  std::vector<CallEvent> events;
  std::vector<std::int64_t> cpu_ns; ///< The thread's CPU clock at each event. Empty if not read.
};

/// A thread seen running on a call path.
struct Sample {
  std::int64_t ts = 0;
  int pid = 0;
  int tid = 0;
  StackId stack = 0;
  std::uint64_t count = 1;    ///< Above 1 only where the input has already counted equal stacks.
  std::int64_t weight_ns = 0; ///< The CPU time that all `count` stand for. 0 if unknown.

  bool operator==(const Sample&) const = default;
};

/// The calls and samples of a stretch of time. A monitor's batches follow each other, and each may
/// use the symbols and stacks of those before it.
struct CallBatch {
  std::int64_t begin_ns = 0;
  std::int64_t end_ns = 0;

  std::vector<Symbol> symbols;     ///< Those that are new.
  std::vector<Stack> stacks;       ///< Those that are new, each after its caller.
  std::vector<ThreadInfo> threads; ///< Those that are new, renamed or in other rows.
  /// Earlier symbols that stood in for a name which has now come, as generated code's may.
  std::vector<std::pair<SymbolId, Symbol>> renamed;

  std::vector<ThreadCalls> calls;
  std::vector<Sample> samples;

  /// What the probe adds to each call: between its two time stamps, and to its caller besides.
  double probe_inside_ns = 0;
  double probe_outside_ns = 0;
};

} // namespace ergon
