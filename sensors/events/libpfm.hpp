#pragma once

#include <ergon/sensors/events/event.hpp>

namespace ergon {

struct LibpfmResult {
  std::optional<perf_event_attr> attributes;
  std::string problem; ///< Set if the event exists but its unit masks or modifiers are wrong.
};

/// Encodes an event for user and kernel mode, unless its modifiers say otherwise.
[[nodiscard]] LibpfmResult libpfm_encode(const std::string& name);

/// Lists the events, with their unit masks, of each PMU that libpfm4 finds on this machine.
[[nodiscard]] std::vector<EventListing> libpfm_events();

} // namespace ergon
