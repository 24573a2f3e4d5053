#pragma once

#include <ergon/bus/frame.hpp>

#include <map>

namespace ergon {

/// Finds what a nanosecond of CPU time cost in each tick, for the threads of each target.
///
/// Samples share all of their target's joules. Exact calls get the part that their CPU time is of
/// the target's, since they may not cover all of its code. Where targets overlap, all threads share
/// the `targets` row, which counts each process once.
class CallEnergy {
public:
  /// Stands for the threads that count in the same rows.
  using Account = std::uint32_t;

  struct Prices {
    std::vector<double> joules_per_ns; ///< By account.
    Figure joules;                     ///< All that there was to share out.
    double unexplained_joules = 0;
  };

  [[nodiscard]] Account account_of(std::span<const Row> targets);

  void used(Account account, double cpu_ns) { accounts_[account].cpu_ns += cpu_ns; }

  /// Prices what was used since the last tick.
  [[nodiscard]] Prices settle(const Frame& frame, bool sampled);

private:
  using RowName = std::pair<Kind, std::string>;

  struct Use {
    std::vector<RowName> targets;
    double cpu_ns = 0;
  };

  [[nodiscard]] std::vector<std::size_t> rows_to_share(const Frame& frame);

  std::map<std::vector<RowName>, Account> by_targets_;
  std::vector<Use> accounts_;
  RowsPtr rows_;
  std::map<RowName, std::size_t> row_positions_;
};

} // namespace ergon
