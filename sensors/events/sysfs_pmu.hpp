#pragma once

#include <ergon/sensors/events/event.hpp>

namespace ergon {

[[nodiscard]] std::filesystem::path pmu_folder(const Roots& roots, std::string_view pmu);

/// Encodes an event that a PMU lists in sysfs, or terms such as "event=0x3c,umask=1". Returns none
/// if the PMU, the event or a term is unknown.
[[nodiscard]] std::optional<Encoding> encode_sysfs_event(const Roots& roots, std::string_view pmu,
                                                         std::string_view event);

/// Returns a generic hardware event's encodings: itself, or on a machine with several kinds of
/// core, one for each kind. Opened without that, it would count on only one of them.
[[nodiscard]] std::vector<Encoding> for_each_kind_of_core(const Roots& roots,
                                                          const perf_event_attr& generic);

/// Whether a PMU counts for a whole package rather than for tasks.
[[nodiscard]] bool is_package_pmu(const Roots& roots, std::string_view pmu);

/// Lists the events that count for tasks, as PMU/EVENT/.
[[nodiscard]] std::vector<EventListing> sysfs_events(const Roots& roots);

} // namespace ergon
