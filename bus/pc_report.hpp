#pragma once

#include <ergon/bus/frame.hpp>

#include <map>
#include <optional>

namespace ergon {

/// One target's performance counters for one tick: a view of its row in the frame.
struct PCReport {
  using Counts = std::map<std::string, Figure>; ///< By the event's name.

  MonitorId monitor = 0;
  Target target;
  Tick tick;
  Counts counts;               ///< Over all cores.
  std::map<int, Counts> cores; ///< Empty unless the monitor counts per core.
};

/// Returns the target's report, or none if it had no process or nothing counted for it.
[[nodiscard]] std::optional<PCReport> view_counters(MonitorId monitor, const Target& target,
                                                    const Frame& frame);

} // namespace ergon
