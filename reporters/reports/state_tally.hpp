#pragma once

#include <ergon/bus/error.hpp>
#include <ergon/bus/scheduling.hpp>
#include <ergon/reporters/reports/latencies.hpp>
#include <ergon/reporters/reports/waker_counts.hpp>

#include <array>
#include <map>

namespace ergon {

/// Adds to a sum of times, and throws an Error past the 292 years that it holds.
inline void add_ns(std::int64_t& sum, std::int64_t ns) {
  if (__builtin_add_overflow(sum, ns, &sum)) [[unlikely]]
    throw Error{"the threads' times add up to over 292 years; choose a shorter range"};
}

/// Running sums over rows of thread states.
struct StateTally {
  struct Wait {
    std::int64_t ns = 0;
    std::int64_t count = 0;
  };

  std::array<std::int64_t, static_cast<std::size_t>(StateGroup::ended) + 1> ns_by_group{};
  std::int64_t total_ns = 0; ///< While this fits, so do the other times.
  std::int64_t io_wait_ns = 0;
  std::int64_t switches = 0;
  Latencies latencies;
  std::map<FunctionId, Wait> waits;
  WakerCounts wakings;

  [[nodiscard]] std::int64_t ns_in(StateGroup group) const {
    return ns_by_group[static_cast<std::size_t>(group)];
  }

  void add(const StateTally& more) {
    add_ns(total_ns, more.total_ns);
    for (std::size_t group = 0; group < ns_by_group.size(); ++group)
      ns_by_group[group] += more.ns_by_group[group];
    io_wait_ns += more.io_wait_ns;
    switches += more.switches;
    latencies.add(more.latencies);
    for (const auto& [function, wait] : more.waits)
      waits[function] = {waits[function].ns + wait.ns, waits[function].count + wait.count};
    wakings.add(more.wakings);
  }
};

} // namespace ergon
