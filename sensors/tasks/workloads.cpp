#include <ergon/sensors/tasks/workloads.hpp>

#include <ergon/sensors/containers/cgroup_path.hpp>

namespace ergon {

const CgroupHierarchies& Workloads::hierarchies() {
  if (!hierarchies_)
    hierarchies_.emplace(procfs_);
  return *hierarchies_;
}

std::optional<Row> Workloads::container_of(const Identity& identity, Diagnostics& diagnostics) {
  for (const auto path : hierarchies().paths_of(identity))
    if (const auto id = container_id_of(path))
      return names_.describe(*id, diagnostics);
  return std::nullopt;
}

std::optional<Row> Workloads::row_of(const Process& process, Split by, Diagnostics& diagnostics) {
  const auto& identity = *process.identity;
  if (by == Split::process)
    return Row{
        Kind::pid, std::to_string(process.pid), {{"name", std::string{application_of(identity)}}}};
  if (by == Split::app) {
    // Kernel threads have no arguments, and names such as kworker/3:1 that say where they run.
    const auto name = application_of(identity);
    return Row{Kind::app,
               std::string{identity.arguments.empty() ? name.substr(0, name.find('/')) : name}};
  }
  const auto paths = hierarchies().paths_of(identity);
  if (by == Split::cgroup)
    return Row{Kind::cgroup, std::string{paths.empty() ? "/" : paths[0]}};
  if (auto container = container_of(identity, diagnostics); container || by == Split::container)
    return container;
  for (const auto path : paths)
    if (auto unit = unit_of(path))
      return Row{Kind::unit, std::move(*unit)};
  return std::nullopt;
}

std::vector<std::string> Workloads::names_for(Kind kind, const Identity& identity,
                                              Diagnostics& diagnostics) {
  std::vector<std::string> names;
  if (kind == Kind::app)
    for (const auto name : names_of(identity))
      names.emplace_back(name);
  if (kind == Kind::cgroup)
    for (const auto path : hierarchies().paths_of(identity))
      names.insert(names.end(), {std::string{path}, std::string{path.substr(path.rfind('/') + 1)}});
  if (kind == Kind::container)
    if (const auto container = container_of(identity, diagnostics))
      names.push_back(container->name);
  return names;
}

} // namespace ergon
