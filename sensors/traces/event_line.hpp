#pragma once

#include <ergon/sensors/traces/scanning.hpp>

namespace ergon::traces {

/// One event's line, as ftrace, `trace-cmd report` and `perf script` print it:
///
///     NAME-TID [(PID)] [CPU] [FLAGS] SECONDS: EVENT: FIELDS
///     NAME-TID CPUFLAGS MICROSECONDSus: EVENT: FIELDS
///     NAME [PID/]TID [CPU] SECONDS: [PERIOD] SYSTEM:EVENT: FIELDS
struct EventLine {
  Text task; ///< The name of the thread that was on the CPU, perhaps after blanks.
  int tid = no_number;
  int pid = 0;
  int cpu = no_number;
  std::int64_t ts = 0;
  bool timed = true; ///< False if `ts` is the count of a clock without a unit.
  bool perf = false;
  Text after_time;
  Text event; ///< From the event's name, without its system, to the end of the line.
};

/// Returns false for any other line.
[[nodiscard]] bool parse_event_line(Text text, EventLine& line);

} // namespace ergon::traces
