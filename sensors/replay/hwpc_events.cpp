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
  auto name = lower_case(named->name).substr(pmu_end == std::string::npos ? 0 : pmu_end + 2);
  std::ranges::replace(name, ' ', '_');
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

void HwpcEvents::update(const ColumnCatalog& catalog) {
  for (const auto& column : catalog.columns().subspan(events_.size())) {
    auto event = hwpc_event(column);
    const auto same = [&](const HwpcEvent& old) {
      return old.column && event.column && *old.column == *event.column;
    };
    if (event.role >= Role::msr && std::ranges::any_of(events_, same))
      throw Error{fmt::format("the input spells the event {} in two ways", excerpt(column->name))};
    events_.push_back(std::move(event));
  }
}

void HwpcEvents::separate_groups(Record& record) const {
  const auto is_joined = [&](const Sample& sample) {
    for (auto i = sample.first_value + 1; i < sample.end_value; ++i)
      if (events_[record.values[i].column].role != events_[record.values[i - 1].column].role)
        return true;
    return false;
  };
  if (std::ranges::none_of(record.samples, is_joined))
    return;
  const auto values = std::exchange(record.values, {});
  for (const auto& sample : std::exchange(record.samples, {}))
    add_groups(std::span{values}.subspan(sample.first_value, sample.end_value - sample.first_value),
               sample, record);
}

/// A join fills the cells of the groups that a row lacks with nothing, or with zeros.
void HwpcEvents::add_groups(std::span<const Value> values, Sample sample, Record& record) const {
  std::set<Role> roles;
  for (const auto& value : values)
    if (const auto role = events_[value.column].role;
        value.figure.value > 0 || (role == Role::core && record.kind != Kind::machine))
      roles.insert(role);
  if (roles.empty())
    roles.insert(values.empty() ? Role::core : events_[values.front().column].role);
  for (const auto role : roles) {
    std::ranges::copy_if(values, std::back_inserter(record.values),
                         [&](const Value& value) { return events_[value.column].role == role; });
    // The row has one pair of times, which are those of the target's own counters.
    record.end_sample(std::exchange(sample, {sample.socket, sample.cpu}));
  }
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
