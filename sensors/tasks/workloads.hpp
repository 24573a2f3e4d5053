#pragma once

#include <ergon/bus/machine.hpp>
#include <ergon/sensors/containers/container_names.hpp>
#include <ergon/sensors/tasks/cgroups.hpp>

namespace ergon {

/// Says which cgroup, container, unit or application a process belongs to. It reads nothing until
/// it is first asked.
class Workloads {
public:
  Workloads(std::filesystem::path procfs, ContainerSettings containers)
      : procfs_{std::move(procfs)}, names_{std::move(containers)} {}

  [[nodiscard]] const CgroupHierarchies& hierarchies();
  [[nodiscard]] std::optional<Row> container_of(const Identity& identity, Diagnostics& diagnostics);

  /// Returns a process's row under a split, or none if it has none, as outside any container.
  [[nodiscard]] std::optional<Row> row_of(const Process& process, Split by,
                                          Diagnostics& diagnostics);

  /// Returns the names under which a process would be found by a target of this kind.
  [[nodiscard]] std::vector<std::string> names_for(Kind kind, const Identity& identity,
                                                   Diagnostics& diagnostics);

private:
  std::filesystem::path procfs_;
  std::optional<CgroupHierarchies> hierarchies_;
  ContainerNames names_;
};

} // namespace ergon
