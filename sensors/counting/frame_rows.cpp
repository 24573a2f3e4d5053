#include <ergon/sensors/counting/frame_rows.hpp>

#include <algorithm>

namespace ergon {

void complete_machine_rows(std::span<Figure> figures) {
  auto& machine = figures[machine_row];
  const auto targets = figures[targets_row];
  if (machine.value < targets.value)
    machine.value = targets.value;
  figures[other_row] = {machine.value - targets.value, machine.marks};
  figures[idle_row] = machine.known() ? Figure{0} : Figure{};
}

void fold_process_amounts(const Backend& backend, const Watch& watch, Frame& frame) {
  std::multimap<int, const ProcessAmount*> amounts;
  for (const auto& amount : frame.process_amounts)
    amounts.emplace(amount.pid, &amount);
  for (auto& [column, figures] : frame.series()) {
    if (!column->by_process || !figures[machine_row].known())
      continue;
    std::map<const Account*, double> sums;
    for (const auto* process :
         amounts.empty() ? std::vector<const Process*>{} : backend.processes())
      for (auto [entry, end] = amounts.equal_range(process->pid); entry != end; ++entry)
        for (const auto& account : process->rows)
          sums[account.get()] += entry->second->column == column ? entry->second->amount : 0;
    for (std::size_t row = targets_row; row < figures.size(); ++row) {
      const auto sum = sums.find(watch.accounts()[row].get());
      figures[row] = {sum == sums.end() ? 0 : sum->second, figures[machine_row].marks};
    }
    complete_machine_rows(figures);
  }
  frame.process_amounts.clear();
}

} // namespace ergon
