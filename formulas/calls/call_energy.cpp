#include <ergon/formulas/calls/call_energy.hpp>

#include <algorithm>

namespace ergon {

CallEnergy::Account CallEnergy::account_of(std::span<const Row> targets) {
  std::vector<RowName> names;
  for (const auto& row : targets)
    names.emplace_back(row.kind, row.name);
  const auto [entry, is_new] =
      by_targets_.try_emplace(names, static_cast<Account>(accounts_.size()));
  if (is_new)
    accounts_.push_back({std::move(names)});
  return entry->second;
}

std::vector<std::size_t> CallEnergy::rows_to_share(const Frame& frame) {
  if (std::exchange(rows_, frame.shared_rows()) != frame.shared_rows()) {
    row_positions_.clear();
    for (auto row = first_target_row; row < rows_->size(); ++row)
      row_positions_[{(*rows_)[row].kind, (*rows_)[row].name}] = row;
  }
  // A source that never names targets has only the targets' threads.
  const bool names_targets = accounts_.size() > by_targets_.count({});
  const auto row_of_no_target = names_targets || row_positions_.empty() ? other_row : targets_row;
  std::vector<std::size_t> rows(accounts_.size(), targets_row);
  bool apart = true;
  for (std::size_t account = 0; account < accounts_.size(); ++account) {
    const auto& [targets, cpu_ns] = accounts_[account];
    if (cpu_ns <= 0)
      continue;
    if (targets.empty())
      rows[account] = row_of_no_target;
    else if (const auto found = row_positions_.find(targets.front());
             targets.size() == 1 && found != row_positions_.end())
      rows[account] = found->second;
    else
      apart = false;
  }
  if (!apart)
    std::ranges::replace_if(rows, [](std::size_t row) { return row != other_row; }, targets_row);
  return rows;
}

CallEnergy::Prices CallEnergy::settle(const Frame& frame, bool sampled) {
  const auto rows = rows_to_share(frame);
  const auto joules_of = [&](std::size_t row) {
    return frame.at(row, Section::field, columns::joules);
  };
  std::vector<double> used_ns(frame.rows().size());
  for (std::size_t account = 0; account < accounts_.size(); ++account)
    used_ns[rows[account]] += accounts_[account].cpu_ns;

  Prices prices{std::vector<double>(accounts_.size()),
                joules_of(row_positions_.empty() ? other_row : targets_row)};
  if (!row_positions_.empty() && used_ns[other_row] > 0 && joules_of(other_row).known())
    prices.joules.value += joules_of(other_row).value;
  double explained = 0;
  for (std::size_t account = 0; account < accounts_.size(); ++account) {
    const auto cpu_ns = std::exchange(accounts_[account].cpu_ns, 0);
    const auto row = rows[account];
    if (cpu_ns <= 0 || !prices.joules.known() || !joules_of(row).known())
      continue;
    const auto row_ns = frame.at(row, Section::field, columns::cpu_seconds).value * 1e9;
    prices.joules_per_ns[account] =
        joules_of(row).value / (sampled ? used_ns[row] : std::fmax(used_ns[row], row_ns));
    explained += prices.joules_per_ns[account] * cpu_ns;
  }
  constexpr double rounding = 1e-9;
  if (prices.joules.value - explained > prices.joules.value * rounding)
    prices.unexplained_joules = prices.joules.value - explained;
  return prices;
}

} // namespace ergon
