#pragma once

#include <ergon/bus/machine.hpp>
#include <ergon/sensors/events/usage.hpp>

#include <linux/perf_event.h>

namespace ergon {

/// How one PMU counts an event.
struct Encoding {
  perf_event_attr attributes{};
  std::vector<int> cpus; ///< The CPUs that have this PMU. Empty means all.

  [[nodiscard]] bool covers(int cpu) const;
};

struct Event {
  std::string name;                ///< As the user typed it.
  std::vector<Encoding> encodings; ///< One for each kind of core. None if perf cannot count it.
  usage::Fields usage;             ///< The task figures that add up to this event, if any do.
  bool hardware = false;           ///< It takes one of the CPU's few counters.
  bool kernel_only = false;        ///< With kernel mode left out, it would read a false 0.
};

/// Looks up a name of libpfm4's, one of perf's aliases, or PMU/EVENT/ as in sysfs. Throws a
/// UsageError that names the nearest event for any other.
[[nodiscard]] Event resolve_event(const std::string& name, const Roots& roots);

/// Whether this is the name of an event that every kernel counts, with no PMU.
[[nodiscard]] bool is_kernel_event(std::string_view name);

/// Splits a list at the commas that are not between the slashes of a PMU's event.
[[nodiscard]] std::vector<std::string> split_event_list(std::string_view list);

struct EventListing {
  std::string name;
  std::string source; ///< Its PMU, or "kernel".
  std::string description;
};

/// Lists the names that `resolve_event` knows here, whether or not they can be opened.
[[nodiscard]] std::vector<EventListing> list_events(const Roots& roots);

} // namespace ergon
