#pragma once

#include <ergon/bus/frame.hpp>

namespace ergon {

/// Numbers a counter sensor's figures: measure 0 is CPU time in nanoseconds and measure i + 1 is
/// event i, each for the whole machine (core -1) and then for every core.
struct CellLayout {
  std::size_t measures = 1;
  int cores = 0; ///< 0 unless counting per core.

  [[nodiscard]] std::size_t size() const { return measures * static_cast<std::size_t>(cores + 1); }
  [[nodiscard]] std::size_t cell(std::size_t measure, int core = -1) const {
    return measures * static_cast<std::size_t>(core + 1) + measure;
  }
};

/// What one row has been credited with since its monitor last took a frame.
class Account {
public:
  Account(Row described, std::size_t cells) : row{std::move(described)}, cells_(cells) {}

  Row row;
  bool open = true; ///< False once its monitor has stopped.

  /// An unknown amount says that something happened which could not be counted. A negative one
  /// corrects an earlier credit.
  void credit(std::size_t cell, Figure amount) {
    auto& kept = cells_[cell];
    kept.gap = kept.gap || !amount.known();
    kept.amount += amount.known() ? amount.value : 0;
    kept.marks |= amount.marks;
  }

  /// Returns a cell's figure and starts it anew. It is never negative: a correction that exceeds
  /// this interval's credits is taken from later ones.
  Figure take(std::size_t cell);

  /// Whether it has a process, or something to report of one that has ended.
  [[nodiscard]] bool active() const;

  void process_joined() { ++processes_; }
  void process_left() { --processes_; }
  [[nodiscard]] int processes() const { return processes_; }

private:
  struct Cell {
    double amount = 0;
    Mark marks = Mark::none;
    bool gap = false;
  };

  std::vector<Cell> cells_;
  int processes_ = 0;
};

using AccountPtr = std::shared_ptr<Account>;

/// A set of accounts, sorted by address.
using Accounts = std::vector<AccountPtr>;

void add_to(Accounts& accounts, const AccountPtr& account);
[[nodiscard]] Accounts united(const Accounts& a, const Accounts& b);
[[nodiscard]] Accounts without(const Accounts& a, const Accounts& b);
void drop_closed(Accounts& accounts);

inline void credit(const Accounts& accounts, std::size_t cell, Figure amount) {
  for (const auto& account : accounts)
    account->credit(cell, amount);
}

} // namespace ergon
