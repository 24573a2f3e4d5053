#include <ergon/sensors/counting/frame_rows.hpp>

#include <algorithm>

namespace ergon {

namespace {

std::map<const Account*, double> sums_by_account(const Backend& backend, const Frame& frame,
                                                 const ColumnPtr& column) {
  std::map<int, double> by_pid;
  for (const auto& amount : frame.process_amounts)
    if (amount.column == column)
      by_pid[amount.pid] += amount.amount;
  std::map<const Account*, double> sums;
  if (by_pid.empty())
    return sums;
  for (const auto* process : backend.processes())
    if (const auto found = by_pid.find(process->pid); found != by_pid.end())
      for (const auto& account : process->rows)
        sums[account.get()] += found->second;
  return sums;
}

} // namespace

void complete_machine_rows(std::span<Figure> figures) {
  auto& machine = figures[machine_row];
  const auto targets = figures[targets_row];
  if (machine.value < targets.value)
    machine.value = targets.value;
  figures[other_row] = {machine.value - targets.value, machine.marks};
  figures[idle_row] = machine.known() ? Figure{0} : Figure{};
}

void fold_process_amounts(const Backend& backend, const Watch& watch, Frame& frame) {
  for (auto& [column, figures] : frame.series()) {
    if (!column->by_process || !figures[machine_row].known())
      continue;
    const auto sums = sums_by_account(backend, frame, column);
    for (std::size_t row = targets_row; row < figures.size(); ++row) {
      const auto sum = sums.find(watch.accounts()[row].get());
      figures[row] = {sum == sums.end() ? 0 : sum->second, figures[machine_row].marks};
    }
    complete_machine_rows(figures);
  }
  frame.process_amounts.clear();
}

} // namespace ergon
