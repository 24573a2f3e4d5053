#pragma once

#include <ergon/actors/settings.hpp>
#include <ergon/bus/finding.hpp>

namespace ergon {

/// Tries each back end, counter and meter, and says what works here and what would fix the rest.
[[nodiscard]] std::vector<Finding> examine_machine(const MeterSettings& settings);

struct EventStatus {
  std::string name;
  std::string source;
  std::string description;
  std::string encoding; ///< As "TYPE:CONFIG" of perf_event_attr. Empty if perf plays no part.
  bool countable = false;
  std::string remark; ///< Why it is not countable, or what it leaves out.
};

/// Tries each known event whose name contains `filter`, in any letter case.
[[nodiscard]] std::vector<EventStatus> examine_events(const MeterSettings& settings,
                                                      std::string_view filter);

} // namespace ergon
