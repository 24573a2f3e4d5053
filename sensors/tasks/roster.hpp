#pragma once

#include <ergon/sensors/tasks/watch.hpp>

#include <functional>

namespace ergon {

/// Decides which rows of which monitors each process counts in. All three back ends tell it what
/// they learn of processes, so a target means the same on each.
class Roster {
public:
  /// Hears of each process that has just been classified.
  using Listener = std::function<void(const Process&)>;

  Roster(const std::filesystem::path& procfs, ContainerSettings containers, std::size_t cells,
         Listener on_placed = {})
      : workloads_{procfs, std::move(containers)}, cells_{cells}, on_placed_{std::move(on_placed)} {
  }

  /// After either of these, every process must be classified again, parents first.
  Watch& add(MonitorId monitor, const Selection& selection);
  void remove(MonitorId monitor);

  [[nodiscard]] Watch& watch(MonitorId monitor) { return watches_.at(monitor); }
  [[nodiscard]] Workloads& workloads() { return workloads_; }

  /// Call when a process is first seen, and when its identity has changed.
  void classify(Process& process, const Process* parent, Diagnostics& diagnostics);

  /// Call when a process has ended. Its rows stay set, for what is still to be credited.
  static void release(const Process& process);

  [[nodiscard]] IdentityParts parts() const { return parts_; }

  /// Whether any target looks at whole command lines.
  [[nodiscard]] bool has_patterns() const { return has_patterns_; }

  /// The machine's account of each monitor that needs one.
  [[nodiscard]] const Accounts& machine() const { return machine_; }

private:
  void sum_up_needs();

  Workloads workloads_;
  std::size_t cells_;
  Listener on_placed_;
  std::map<MonitorId, Watch> watches_;
  IdentityParts parts_;
  bool has_patterns_ = false;
  Accounts machine_;
};

} // namespace ergon
