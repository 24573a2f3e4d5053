#pragma once

#include <ergon/sensors/bpf/programs.hpp>

#include <chrono>

namespace ergon {

/// An image's or a slot's number, which goes back to the kernel's queue when nothing holds it.
using Lease = std::shared_ptr<const Programs::Number>;

/// A slot that we collect from.
struct Slot {
  Lease number;
  Accounts rows;
  bool shared = false;
  bool collected = false;
  std::vector<std::int64_t> seen;
  std::chrono::steady_clock::time_point last_used;
};

/// Moves what the kernel has put in slots to the accounts of their rows. A tick costs one look at
/// each set of rows that some process has, and at each new image, however many threads there are.
class Slots {
public:
  Slots(Programs& programs, const CountingSetup& setup, const CounterPlan& plan);

  [[nodiscard]] Lease lease(Programs::Number number);

  /// Collects, for these rows, what a new image gathers until it is pointed at a shared slot.
  std::shared_ptr<Slot> add_image(Lease image, Accounts rows);

  /// Returns the slot of all processes with these rows, or none if the numbers have run out. It
  /// stays while anyone holds it, and a little longer, since a process runs on after its exit.
  [[nodiscard]] std::shared_ptr<Slot> shared_for(const Accounts& rows);

  /// Everything is also credited to `machine`.
  void collect(const Accounts& machine, Diagnostics& diagnostics);

private:
  std::shared_ptr<Slot> add(Lease number, Accounts rows, bool shared);
  bool collect_slot(Slot& slot, const Accounts& machine, Diagnostics& diagnostics);

  Programs& programs_;
  const CountingSetup& setup_;
  const CounterPlan& plan_;
  CellLayout layout_;
  std::vector<std::pair<std::size_t, usage::Fields>> from_usage_;
  std::vector<std::shared_ptr<Slot>> slots_;
  std::map<Accounts, std::weak_ptr<Slot>> by_rows_;
};

} // namespace ergon
