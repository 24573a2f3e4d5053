#pragma once

#include <ergon/sensors/tasks/account.hpp>

namespace ergon {

/// Where a process is in one cgroup hierarchy. The unified hierarchy's id is 0.
struct CgroupPlace {
  int hierarchy = 0;
  std::string path;

  bool operator==(const CgroupPlace&) const = default;
};

/// What a process can be recognised by. An exec, a rename or a move between cgroups changes it.
struct Identity {
  std::string comm;       ///< The main thread's name, which the kernel cuts to 15 bytes.
  std::string executable; ///< The file's name without its folder. Empty if it is hidden from us.
  std::string arguments;  ///< Each followed by a zero byte.
  std::vector<CgroupPlace> cgroups;

  bool operator==(const Identity&) const = default;
};

/// Returns each name that a user may know a process by. They point into `identity`.
[[nodiscard]] std::vector<std::string_view> names_of(const Identity& identity);

/// Returns the one name that groups processes into applications: the script of an interpreter,
/// else the executable.
[[nodiscard]] std::string_view application_of(const Identity& identity);

/// Returns the arguments joined by spaces, as `pgrep -f` matches them.
[[nodiscard]] std::string command_line_of(const Identity& identity);

struct Process {
  int pid = 0; ///< As the user sees it.

  /// Tells it from others that get its pid. A process has a higher serial than its parent.
  std::uint64_t serial = 0;

  std::shared_ptr<const Identity> identity;

  // The roster keeps the rest.
  Accounts lineage; ///< The targets that it or an ancestor matched, and that include descendants.
  Accounts rows;    ///< The rows that its activity counts in.
  Accounts heirs;   ///< The rows for those of its children that end before anyone sees them.
};

} // namespace ergon
