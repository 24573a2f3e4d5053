#pragma once

#include <ergon/sensors/counting/backend.hpp>
#include <ergon/sensors/scan/scanned.hpp>

namespace ergon {

/// Credits what /proc says that each process used, and loses as little as it can of those that end.
///
/// A process that ends takes its figures with it, but they reappear in its parent's figures for
/// reaped children. What was credited already is that parent's debt. The rest is the child's last
/// stretch, together with any children that lived and died between two scans.
class UsageLedger {
public:
  /// Credits CPU time, and the events that `from_usage` picks.
  UsageLedger(const CountingSetup& setup, bool (*from_usage)(const Event&));

  [[nodiscard]] bool covers(std::size_t measure) const;
  [[nodiscard]] usage::Fields fields() const;

  /// Call after each scan, with parents before their children.
  void settle(std::span<const std::unique_ptr<Scanned>> processes, Diagnostics& diagnostics);

  /// Credits CPU time that only perf's counters saw.
  void credit_cpu_ns(const Accounts& rows, double cpu_ns) const;

private:
  void credit_own(Scanned& process);
  void bequeath(Scanned& process, Diagnostics& diagnostics);
  void credit_reaped(Scanned& process);
  void credit_amounts(const Accounts& rows, const usage::Amounts& amounts, Mark marks) const;

  std::vector<std::pair<std::size_t, usage::Fields>> measures_;
};

} // namespace ergon
