#include <ergon/sensors/replay/hwpc_events.hpp>

#include <ergon/bus/spelling.hpp>
#include <ergon/bus/text.hpp>

#include <algorithm>
#include <fmt/format.h>

namespace ergon::replay {

namespace {

constexpr std::uint64_t no_group = std::numeric_limits<std::uint32_t>::max();

HwpcEvent hwpc_event(const ColumnPtr& named) {
  // libpfm4 takes any letter case, and a PMU's name before the event's.
  const auto pmu_end = named->name.find("::");
  const auto name = lower_case(named->name).substr(pmu_end == std::string::npos ? 0 : pmu_end + 2);
  const auto reading = [](std::string_view column, const char* unit) {
    return make_column({Section::reading, std::string{column}, unit});
  };
  for (const auto& [event, column] : rapl_events)
    if (name == lower_case(event))
      return {Role::rapl, reading(column, "J")};
  for (const auto& [event, column] : msr_events)
    if (name == lower_case(event))
      return {Role::msr, reading(column, "")};
  // The other RAPL domains are parts of the package, and so no meters of their own.
  if (name.starts_with("rapl_"))
    return {Role::rapl, nullptr};
  return {name.starts_with("unc_") ? Role::uncore : Role::core, named};
}

} // namespace

bool HwpcEvents::update(const ColumnCatalog& catalog) {
  const auto added = catalog.columns().subspan(events_.size());
  for (const auto& column : added) {
    auto event = hwpc_event(column);
    const auto same = [&](const HwpcEvent& old) {
      return old.column && event.column && *old.column == *event.column;
    };
    if (event.role >= Role::msr && std::ranges::any_of(events_, same))
      throw Error{fmt::format("the input spells the event {} in two ways", excerpt(column->name))};
    events_.push_back(std::move(event));
  }
  return !added.empty();
}

Slot HwpcEvents::slot_of(const PendingTick& tick, const Entry& entry) {

  auto role = Role::core;
  // The sensor writes a group's events in no fixed order, so the lowest number stands for it.
  auto group = no_group;
  for (const auto& value : tick.values_of(entry)) {
    role = std::max(role, events_[value.column].role);
    group = std::min<std::uint64_t>(group, value.column);
  }
  return {slot_number(group, entry.sample), role};
}

std::size_t HwpcEvents::cpu_slot_of(const Entry& entry) {
  return slot_number(no_group - 1, entry.sample);
}

std::size_t HwpcEvents::slot_number(std::uint64_t group, const Sample& sample) {
  constexpr std::size_t most_slots = 16384;
  const auto place = static_cast<std::uint64_t>(sample.socket << 16 | sample.cpu);
  const auto number = slots_.try_emplace(group << 32 | place, slots_.size()).first->second;
  if (number >= most_slots)
    throw Error{fmt::format("the input has more than {} pairs of a group and a CPU", most_slots)};
  return number;
}

} // namespace ergon::replay
