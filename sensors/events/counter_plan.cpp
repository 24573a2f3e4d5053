#include <ergon/sensors/events/counter_plan.hpp>

#include <ergon/sensors/events/sysfs_pmu.hpp>

#include <cerrno>

namespace ergon {

CounterPlan::CounterPlan(std::span<const Event> events, bool (*wanted)(const Event&),
                         CounterSource& source) {
  for (const auto& event : events)
    outcomes_.push_back(wanted(event) ? plan(outcomes_.size(), event, source) : Outcome{});
}

CounterPlan::Outcome CounterPlan::plan(std::size_t position, const Event& event,
                                       CounterSource& source) {
  if (event.encodings.empty())
    return {.problem = "it cannot be counted by mode"};
  auto encodings = event.encodings;
  for (auto& [attributes, cpus] : encodings) {
    if (event.kernel_only && attributes.exclude_kernel != 0)
      return {.problem = "it happens only in kernel mode, which its modifier leaves out"};
    int error = source.probe(attributes);
    if ((error == EACCES || error == EPERM) && !event.kernel_only) {
      attributes.exclude_kernel = attributes.exclude_hv = 1;
      // A PMU that cannot leave out a mode says EINVAL, but the cause is still the privilege.
      const int again = source.probe(attributes);
      error = again == EINVAL ? error : again;
    }
    if (error != 0)
      return {.problem = explain_open_failure(error)};
  }
  for (const auto& encoding : encodings)
    counters_.push_back({position, encoding, group_for(encoding, event.hardware)});
  return {true, encodings[0].attributes.exclude_kernel != 0 ? Mark::user_only : Mark::none};
}

std::size_t CounterPlan::group_for(const Encoding& encoding, bool hardware) {
  // Three fit beside the NMI watchdog on the smallest PMUs, which have four counters.
  constexpr std::size_t hardware_group = 3;
  const auto& attributes = encoding.attributes;
  const bool generic =
      attributes.type == PERF_TYPE_HARDWARE || attributes.type == PERF_TYPE_HW_CACHE;
  std::uint64_t pmu = hardware ? attributes.type : std::uint32_t{PERF_TYPE_SOFTWARE};
  if (generic)
    pmu = std::max<std::uint64_t>(attributes.config >> PERF_PMU_TYPE_SHIFT, PERF_TYPE_RAW);
  std::size_t group = 0;
  while (group < groups_.size() &&
         (groups_[group].first != pmu ||
          groups_[group].second == (hardware ? hardware_group : largest_group)))
    ++group;
  if (group == groups_.size())
    groups_.emplace_back(pmu, 0);
  ++groups_[group].second;
  return group;
}

bool has_hardware_counters(const Roots& roots) {
  const perf_event_attr cycles{.type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_CPU_CYCLES};
  const std::array events{Event{"cycles", for_each_kind_of_core(roots, cycles)}};
  return CounterPlan{events, [](const Event&) { return true; }, *CounterSource::kernel()}.counts(0);
}

std::vector<std::string> default_events(bool hardware_counters) {
  if (hardware_counters)
    return {"cycles", "instructions", "context-switches", "page-faults"};
  return {"context-switches", "page-faults"};
}

} // namespace ergon
