#include <ergon/sensors/tasks/cgroups.hpp>

#include <ergon/sensors/system/files.hpp>

#include <algorithm>
#include <map>

namespace ergon {

namespace {

/// Whether `path` starts with the whole components of `prefix`.
bool is_beneath(std::string_view path, std::string_view prefix) {
  return path.starts_with(prefix) &&
         (path.size() == prefix.size() || path[prefix.size()] == '/' || prefix.ends_with('/'));
}

std::string tidy_path(const std::string& path) {
  auto tidy = std::filesystem::path{path}.lexically_normal().string();
  if (tidy.size() > 1 && tidy.ends_with('/'))
    tidy.pop_back();
  return tidy;
}

std::map<std::string, int> hierarchies_by_controller(const std::filesystem::path& procfs) {
  std::map<std::string, int> ids;
  const auto text = read_file(procfs / "self/cgroup").value_or("");
  for (std::string_view rest = text; !rest.empty();) {
    auto line = take_until(rest, '\n');
    const int id = parse_number<int>(take_until(line, ':')).value_or(0);
    for (auto controllers = take_until(line, ':'); !controllers.empty();)
      ids.emplace(take_until(controllers, ','), id);
  }
  return ids;
}

} // namespace

bool CgroupPattern::matches(const CgroupPlace& place) const {
  if (hierarchy >= 0 && hierarchy != place.hierarchy)
    return false;
  // A cgroup outside our cgroup namespace has a path that starts by leaving its root.
  if (path.starts_with('/'))
    return is_beneath(place.path, path) && !is_beneath(place.path, "/..");
  for (std::string_view rest = place.path; !rest.empty(); take_until(rest, '/'))
    if (is_beneath(rest, path))
      return true;
  return false;
}

CgroupHierarchies::CgroupHierarchies(const std::filesystem::path& procfs) {
  const auto ids = hierarchies_by_controller(procfs);
  for (const auto* controller : {"name=systemd", "cpuacct", "cpu"})
    if (ids.contains(controller))
      preferred_.push_back(ids.at(controller));
  const auto text = read_file(procfs / "self/mountinfo").value_or("");
  for (std::string_view rest = text; !rest.empty();) {
    auto line = take_until(rest, '\n');
    std::array<std::string_view, 5> fields;
    for (auto& field : fields)
      field = take_word(line);
    line.remove_prefix(std::min(line.find(" - "), line.size()));
    take_word(line);
    const auto type = take_word(line);
    take_word(line);
    int hierarchy = type == "cgroup2" ? 0 : -1;
    for (auto options = take_word(line); type == "cgroup" && !options.empty();)
      if (const auto id = ids.find(std::string{take_until(options, ',')}); id != ids.end())
        hierarchy = id->second;
    if (hierarchy >= 0)
      mounts_.push_back({hierarchy, std::string{fields[4]}, std::string{fields[3]}});
  }
}

CgroupPattern CgroupHierarchies::pattern_for(std::string_view typed) const {
  const auto path = tidy_path(std::string{typed});
  // In v1, folders such as "cpu" are often links to a mount that holds several controllers.
  std::error_code error;
  const auto folder =
      path.starts_with('/') ? std::filesystem::weakly_canonical(path, error).string() : "";
  const Mount* innermost = nullptr;
  for (const auto& mount : mounts_)
    if (is_beneath(folder, mount.folder) &&
        (innermost == nullptr || mount.folder.size() >= innermost->folder.size()))
      innermost = &mount;
  if (innermost == nullptr)
    return {-1, path};
  return {innermost->hierarchy,
          tidy_path(innermost->root + "/." + folder.substr(innermost->folder.size()))};
}

std::vector<std::string_view> CgroupHierarchies::paths_of(const Identity& identity) const {
  std::vector<std::tuple<std::ptrdiff_t, int, std::string_view>> ranked;
  for (const auto& [hierarchy, path] : identity.cgroups)
    if (path != "/")
      ranked.emplace_back(std::ranges::find(preferred_, hierarchy) - preferred_.begin(), hierarchy,
                          path);
  std::ranges::sort(ranked);
  std::vector<std::string_view> paths;
  paths.reserve(ranked.size());
  for (const auto& [rank, hierarchy, path] : ranked)
    paths.push_back(path);
  return paths;
}

} // namespace ergon
