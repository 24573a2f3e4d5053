#pragma once

#include <ergon/sensors/tasks/pattern.hpp>
#include <ergon/sensors/tasks/procfs.hpp>
#include <ergon/sensors/tasks/workloads.hpp>

#include <map>

namespace ergon {

/// Finds which of a monitor's targets a process matches by itself, whatever its ancestors are.
class Matcher {
public:
  explicit Matcher(Workloads& workloads) : workloads_{workloads} {}

  /// Throws a UsageError for a target that can never match.
  void add(const Target& target, const AccountPtr& account);

  /// The targets that it matches by name, command line or pid. Descendants may inherit these.
  [[nodiscard]] Accounts by_process(const Process& process, int parent_pid);

  /// The cgroups and containers that it is in.
  [[nodiscard]] Accounts by_place(const Identity& identity, Diagnostics& diagnostics);

  /// Call once all present processes are classified. A pid then matches no process that is new.
  void seal();

  [[nodiscard]] IdentityParts parts() const;
  [[nodiscard]] bool has_patterns() const { return !patterns_.empty(); }

private:
  struct Numbered {
    AccountPtr account;
    std::optional<std::uint64_t> serial;
  };

  Workloads& workloads_;
  std::multimap<std::string, AccountPtr, std::less<>> names_;
  std::vector<std::pair<Pattern, AccountPtr>> patterns_;
  std::multimap<int, Numbered> pids_;
  AccountPtr command_;
  std::uint64_t newest_serial_ = 0; ///< Of the processes that were there at the start.
  bool sealed_ = false;
  std::vector<std::pair<CgroupPattern, AccountPtr>> cgroups_;
  std::vector<std::pair<std::string, AccountPtr>> containers_;
};

} // namespace ergon
