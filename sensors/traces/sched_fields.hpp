#pragma once

#include <ergon/bus/scheduling.hpp>
#include <ergon/sensors/traces/scanning.hpp>

#include <optional>

// The fields of the scheduler's events: as the kernel prints them, as libtraceevent's plugin does
// for trace-cmd and perf, and raw. Each parser wants what follows a number too, so that a line
// which is cut short never gives a wrong tid.

namespace ergon::traces {

struct NamedThread {
  Text name;
  int tid = no_number;
};

struct SwitchFields {
  NamedThread prev;
  Text state;
  NamedThread next;
};

struct ReasonFields {
  int tid = no_number;
  IoWait io_wait = IoWait::unknown;
  Text function;
};

[[nodiscard]] bool parse_switch(Text fields, SwitchFields& parsed);

/// For sched_waking, sched_wakeup and sched_wakeup_new.
[[nodiscard]] bool parse_woken(Text fields, NamedThread& woken);

[[nodiscard]] bool parse_reason(Text fields, ReasonFields& parsed);
[[nodiscard]] bool parse_rename(Text fields, NamedThread& renamed);

/// Reads a switch's state, in letters or as the kernel's bits. Linux 4.14 gave some bits another
/// meaning, and a trace shows which it uses only by the states in it.
class StateReader {
public:
  [[nodiscard]] ThreadState read(Text state);

private:
  ThreadState read_bits(int bits);

  bool new_bits_ = false;
};

} // namespace ergon::traces
