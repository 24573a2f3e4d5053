#pragma once

#include <ergon/sensors/replay/tick_window.hpp>

namespace ergon::replay {

/// What an HWPC event is about. It is told by the event's name, because the user names the groups
/// and CSV has no place for those names. The order is that of precedence within a group.
enum class Role { core, uncore, msr, rapl };

struct HwpcEvent {
  Role role = Role::core;
  ColumnPtr column;
};

/// One group on one CPU.
struct Slot {
  std::size_t number = 0;
  Role role = Role::core;
};

/// Knows the events of the reports, and numbers their groups.
class HwpcEvents {
public:
  void update(const ColumnCatalog& catalog);

  /// Splits each sample that has events of several roles, as a row of joined tables has.
  void separate_groups(Record& record) const;

  /// By their numbers in the catalog.
  [[nodiscard]] std::span<const HwpcEvent> all() const { return events_; }

  [[nodiscard]] Slot slot_of(const PendingTick& tick, const Entry& entry);

  /// Returns the number of a slot that all groups on an entry's CPU share.
  [[nodiscard]] std::size_t cpu_slot_of(const Entry& entry);

private:
  void add_groups(std::span<const Value> values, Sample sample, Record& record) const;
  std::size_t slot_number(std::uint64_t group, const Sample& sample);

  std::vector<HwpcEvent> events_;
  std::unordered_map<std::uint64_t, std::size_t> slots_;
};

} // namespace ergon::replay
