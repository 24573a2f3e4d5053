#include <ergon/sensors/tasks/roster.hpp>

namespace ergon {

Watch& Roster::add(MonitorId monitor, const Selection& selection) {
  auto& watch = watches_.try_emplace(monitor, selection, cells_, workloads_).first->second;
  sum_up_needs();
  return watch;
}

void Roster::remove(MonitorId monitor) {
  watches_.erase(monitor);
  sum_up_needs();
}

void Roster::sum_up_needs() {
  parts_ = {};
  has_patterns_ = false;
  machine_.clear();
  for (auto& [monitor, watch] : watches_) {
    parts_ = {parts_.names || watch.parts().names, parts_.cgroups || watch.parts().cgroups};
    has_patterns_ = has_patterns_ || watch.matcher().has_patterns();
    if (watch.selection().machine)
      add_to(machine_, watch.machine());
  }
}

void Roster::classify(Process& process, const Process* parent, Diagnostics& diagnostics) {
  if (parent != nullptr)
    process.lineage = united(process.lineage, parent->lineage);
  drop_closed(process.lineage);
  const auto before = std::exchange(process.rows, {});
  process.heirs.clear();
  for (auto& [monitor, watch] : watches_)
    watch.place(process, parent != nullptr ? parent->pid : 0, diagnostics);
  for (const auto& account : without(before, process.rows))
    account->process_left();
  for (const auto& account : without(process.rows, before))
    account->process_joined();
  if (on_placed_)
    on_placed_(process);
}

void Roster::release(const Process& process) {
  for (const auto& account : process.rows)
    account->process_left();
}

} // namespace ergon
