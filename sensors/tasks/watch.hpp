#pragma once

#include <ergon/sensors/tasks/matcher.hpp>

namespace ergon {

/// One monitor's rows, and the rule that puts a process in them.
class Watch {
public:
  Watch(Selection selection, std::size_t cells, Workloads& workloads);
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;
  ~Watch();

  /// Adds this monitor's accounts to a process's `lineage`, which holds what it inherits, and to
  /// its `rows` and `heirs`.
  void place(Process& process, int parent_pid, Diagnostics& diagnostics);

  /// Brings the rows up to date: a split's rows appear with their first process, and go once they
  /// have no process and nothing left to report.
  [[nodiscard]] const RowsPtr& rows();

  /// The account of each of `rows()`. The other and idle rows have none.
  [[nodiscard]] const std::vector<AccountPtr>& accounts() const { return accounts_; }

  [[nodiscard]] const Selection& selection() const { return selection_; }
  [[nodiscard]] const AccountPtr& machine() const { return accounts_[machine_row]; }
  [[nodiscard]] Matcher& matcher() { return matcher_; }
  [[nodiscard]] IdentityParts parts() const;

  /// The targets that have no process now.
  [[nodiscard]] std::vector<Row> empty_targets() const;

private:
  const AccountPtr& split_account(Row row);
  void place_in_split(Process& process, bool heirs_in_scope, Diagnostics& diagnostics);
  void refresh_split_rows();

  Selection selection_;
  std::size_t cells_;
  Workloads& workloads_;
  Matcher matcher_;
  Accounts targets_;
  std::map<std::pair<Kind, std::string>, AccountPtr> split_;
  bool split_relabelled_ = false;
  std::vector<AccountPtr> accounts_;
  std::vector<AccountPtr> active_; ///< Kept between calls only for its memory.
  RowsPtr rows_;
};

} // namespace ergon
