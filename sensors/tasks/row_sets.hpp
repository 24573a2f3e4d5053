#pragma once

#include <ergon/sensors/tasks/account.hpp>

#include <map>

namespace ergon {

/// Gives processes that count in the same rows one list of them, so that pointers can be compared.
class RowSets {
public:
  /// Leaves out the four fixed rows. Returns null for no accounts at all.
  [[nodiscard]] RowsPtr of(const Accounts& accounts) {
    if (accounts.empty())
      return nullptr;
    std::vector<std::pair<Kind, std::string>> key;
    std::vector<Row> rows;
    for (const auto& account : accounts) {
      if (account->row.kind <= Kind::idle)
        continue;
      key.emplace_back(account->row.kind, account->row.name);
      rows.push_back(account->row);
    }
    auto& shared = sets_[key];
    if (!shared)
      shared = std::make_shared<const std::vector<Row>>(std::move(rows));
    return shared;
  }

  void forget_unused() {
    std::erase_if(sets_, [](const auto& entry) { return entry.second.use_count() == 1; });
  }

private:
  std::map<std::vector<std::pair<Kind, std::string>>, RowsPtr> sets_;
};

} // namespace ergon
