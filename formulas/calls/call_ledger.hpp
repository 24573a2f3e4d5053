#pragma once

#include <ergon/formulas/calls/call_energy.hpp>
#include <ergon/formulas/calls/call_names.hpp>
#include <ergon/formulas/calls/call_slice.hpp>
#include <ergon/formulas/calls/call_tree.hpp>

namespace ergon {

/// Adds up slices or samples by call path, live or from a recording, and gives each path its joules
/// tick by tick. Nothing in it decreases until it is cleared.
class CallLedger {
public:
  using Account = CallEnergy::Account;

  static constexpr std::size_t default_path_limit = 4 << 20;

  /// `names` may grow and be renamed meanwhile. The first sample makes it `sampled`.
  CallLedger(const CallNames& names, bool sampled, std::size_t path_limit = default_path_limit);

  [[nodiscard]] Account account_of(std::span<const Row> targets) {
    return energy_.account_of(targets);
  }

  /// What is not `wanted` stays out of the tree, but still takes its share of the tick's joules.
  void add(const CallSlice& slice, Account account, bool wanted = true);
  void add(const Sample& sample, Account account, bool wanted = true);

  /// Shares out a frame's joules among all that was added since the last. This part of the joules
  /// that no function explains is wanted.
  void settle(const Frame& frame, double wanted_part = 1);

  /// Forgets all that was added. Accounts stay valid. It must not come between `add` and `settle`.
  void clear();

  /// Without CPU time, the tree is on the wall clock.
  [[nodiscard]] CallTree tree(CallClock clock) const;

private:
  struct Path {
    std::uint32_t caller = 0;
    SymbolId symbol = 0;
    std::size_t latest_charge = 0;
    CallCost self;
  };

  struct Charge {
    std::uint32_t path;
    Account account;
    double cpu_ns;
  };

  [[nodiscard]] std::uint32_t path_of(std::uint32_t caller, SymbolId symbol);
  [[nodiscard]] std::uint32_t path_of(StackId stack);
  void spend(std::uint32_t path, const CallCost& cost);
  void charge(std::uint32_t path, Account account, std::int64_t cpu_ns);
  [[nodiscard]] CallBasis basis_on(CallClock clock) const;

  const CallNames& names_;
  std::size_t path_limit_;
  CallBasis basis_;
  CallCost sum_; ///< While this fits, so does every total.
  bool lacks_cpu_ = false;
  bool lacks_joules_ = false;

  std::vector<Path> paths_; ///< By symbol, since only the names at the end say which are the same.
  PathIndex index_;
  std::vector<std::uint32_t> paths_by_stack_;

  CallEnergy energy_;
  std::vector<Charge> charges_; ///< Of this tick.
  std::vector<std::uint32_t> paths_by_node_;
  std::vector<double> probe_by_node_;
};

} // namespace ergon
