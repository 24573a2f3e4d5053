#include <ergon/sensors/tasks/watch.hpp>

#include <algorithm>

namespace ergon {

Watch::Watch(Selection selection, std::size_t cells, Workloads& workloads)
    : selection_{std::move(selection)}, cells_{cells}, workloads_{workloads}, matcher_{workloads},
      accounts_{std::make_shared<Account>(Row{}, cells), std::make_shared<Account>(Row{}, cells),
                nullptr, nullptr} {
  std::vector<Row> rows;
  for (const auto& target : selection_.targets) {
    if (target.kind == Kind::machine)
      continue;
    const auto account = std::make_shared<Account>(Row{target.kind, target.name}, cells);
    matcher_.add(target, account);
    add_to(targets_, account);
    if (selection_.by == Split::none) {
      accounts_.push_back(account);
      rows.push_back(account->row);
    }
  }
  rows_ = make_rows(std::move(rows));
}

Watch::~Watch() {
  accounts_[targets_row]->open = false;
  for (const auto& account : targets_)
    account->open = false;
  for (const auto& [key, account] : split_)
    account->open = false;
}

void Watch::place(Process& process, int parent_pid, Diagnostics& diagnostics) {
  auto own = matcher_.by_process(process, parent_pid);
  auto handed_down = matcher_.by_place(*process.identity, diagnostics);
  if (selection_.children) {
    process.lineage = united(process.lineage, own);
    for (const auto& account : process.lineage)
      if (std::ranges::binary_search(targets_, account))
        add_to(handed_down, account);
  }
  own = united(own, handed_down);
  const bool whole_machine = selection_.by != Split::none && targets_.empty();
  if (own.empty() && !whole_machine)
    return;
  process.rows = united(process.rows, own);
  if (selection_.by != Split::none) {
    place_in_split(process, whole_machine || !handed_down.empty(), diagnostics);
    return;
  }
  add_to(process.rows, accounts_[targets_row]);
  if (!handed_down.empty()) {
    process.heirs = united(process.heirs, handed_down);
    add_to(process.heirs, accounts_[targets_row]);
  }
}

void Watch::place_in_split(Process& process, bool heirs_in_scope, Diagnostics& diagnostics) {
  auto row = workloads_.row_of(process, selection_.by, diagnostics);
  if (!row)
    return;
  const auto account = split_account(std::move(*row));
  add_to(process.rows, account);
  add_to(process.rows, accounts_[targets_row]);
  if (!heirs_in_scope)
    return;
  const bool nameless = selection_.by == Split::process || selection_.by == Split::app;
  add_to(process.heirs, nameless ? split_account({Kind::app, "[short-lived]"}) : account);
  add_to(process.heirs, accounts_[targets_row]);
}

const AccountPtr& Watch::split_account(Row row) {
  auto& account = split_[{row.kind, row.name}];
  if (!account) {
    account = std::make_shared<Account>(std::move(row), cells_);
  } else if (account->row != row) {
    account->row = std::move(row);
    split_relabelled_ = true;
  }
  return account;
}

void Watch::refresh_split_rows() {
  active_.assign(accounts_.begin(), accounts_.begin() + first_target_row);
  for (auto entry = split_.begin(); entry != split_.end();) {
    const auto& account = entry->second;
    const bool active = account->active();
    if (active)
      active_.push_back(account);
    entry = !active && account.use_count() == 1 ? split_.erase(entry) : std::next(entry);
  }
  if (std::exchange(split_relabelled_, false) || active_ != accounts_) {
    accounts_.swap(active_);
    std::vector<Row> rows;
    for (std::size_t row = first_target_row; row < accounts_.size(); ++row)
      rows.push_back(accounts_[row]->row);
    rows_ = make_rows(std::move(rows));
  }
  active_.clear();
}

const RowsPtr& Watch::rows() {
  if (selection_.by != Split::none)
    refresh_split_rows();
  return rows_;
}

IdentityParts Watch::parts() const {
  const auto matched = matcher_.parts();
  const bool by_name = selection_.by == Split::process || selection_.by == Split::app;
  return {matched.names || by_name, matched.cgroups || (selection_.by != Split::none && !by_name)};
}

std::vector<Row> Watch::empty_targets() const {
  std::vector<Row> rows;
  for (const auto& account : targets_)
    if (account->processes() == 0)
      rows.push_back(account->row);
  std::ranges::sort(rows, {}, &Row::name);
  return rows;
}

} // namespace ergon
