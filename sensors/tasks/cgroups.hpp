#pragma once

#include <ergon/sensors/tasks/process.hpp>

#include <filesystem>

namespace ergon {

/// The cgroups that a user's path selects, each with all that is beneath it.
struct CgroupPattern {
  int hierarchy = -1; ///< -1 for any.
  std::string path;   ///< From the hierarchy's root if it starts with "/", else at any depth.

  [[nodiscard]] bool matches(const CgroupPlace& place) const;
};

/// The cgroup hierarchies that are mounted: v1, v2 or both. Nothing here ever writes to one.
class CgroupHierarchies {
public:
  explicit CgroupHierarchies(const std::filesystem::path& procfs);

  /// Understands a folder under a mount, a path as in /proc/PID/cgroup, or a name such as a unit's.
  [[nodiscard]] CgroupPattern pattern_for(std::string_view typed) const;

  /// Returns a process's paths other than "/", those that say most about it first: v2, then
  /// systemd's, then the CPU controllers', then the rest.
  [[nodiscard]] std::vector<std::string_view> paths_of(const Identity& identity) const;

private:
  struct Mount {
    int hierarchy;
    std::string folder;
    std::string root; ///< The cgroup that the folder shows.
  };

  std::vector<Mount> mounts_;
  std::vector<int> preferred_{0};
};

} // namespace ergon
