#include <ergon/sensors/tasks/account.hpp>

#include <algorithm>

namespace ergon {

Figure Account::take(std::size_t cell) {
  const auto kept = std::exchange(cells_[cell], {.amount = std::min(cells_[cell].amount, 0.0)});
  if (!kept.gap)
    return {std::max(kept.amount, 0.0), kept.marks};
  return kept.amount > 0 ? Figure{kept.amount, kept.marks | Mark::partial} : Figure{};
}

bool Account::active() const {
  return processes_ > 0 ||
         std::ranges::any_of(cells_, [](const Cell& cell) { return cell.amount > 0; });
}

void add_to(Accounts& accounts, const AccountPtr& account) {
  const auto place = std::ranges::lower_bound(accounts, account);
  if (place == accounts.end() || *place != account)
    accounts.insert(place, account);
}

Accounts united(const Accounts& a, const Accounts& b) {
  Accounts result;
  std::ranges::set_union(a, b, std::back_inserter(result));
  return result;
}

Accounts without(const Accounts& a, const Accounts& b) {
  Accounts result;
  std::ranges::set_difference(a, b, std::back_inserter(result));
  return result;
}

void drop_closed(Accounts& accounts) {
  std::erase_if(accounts, [](const AccountPtr& account) { return !account->open; });
}

} // namespace ergon
