#include <ergon/sensors/system/topology.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/sensors/system/files.hpp>

#include <fmt/format.h>
#include <map>

namespace ergon {

namespace {

std::vector<int> online_cpus(const Roots& roots) {
  auto ids = parse_cpu_list(read_file(roots.sysfs / "devices/system/cpu/online").value_or(""));
  if (!ids.empty())
    return ids;
  const auto stat = read_file(roots.procfs / "stat").value_or("");
  for (std::string_view rest = stat; rest.starts_with("cpu");) {
    auto line = take_until(rest, '\n');
    if (const auto id = parse_number<int>(take_word(line).substr(3)))
      ids.push_back(*id);
  }
  return ids;
}

} // namespace

std::vector<int> parse_cpu_list(std::string_view list) {
  constexpr int most_cpus = 1 << 16;
  std::vector<int> ids;
  while (!list.empty()) {
    auto range = take_until(list, ',');
    const auto first = parse_number<int>(take_until(range, '-'));
    const auto last = range.empty() ? first : parse_number<int>(range);
    if (!first || !last || *last >= most_cpus || std::ssize(ids) >= most_cpus)
      break;
    for (int id = *first; id <= *last; ++id)
      ids.push_back(id);
  }
  return ids;
}

Topology read_topology(const Roots& roots) {
  Topology topology;
  std::map<int, int> core_of_first_sibling;
  for (const int id : online_cpus(roots)) {
    const auto folder = roots.sysfs / fmt::format("devices/system/cpu/cpu{}/topology", id);
    const auto siblings = parse_cpu_list(read_file(folder / "thread_siblings_list").value_or(""));
    const auto core =
        core_of_first_sibling.try_emplace(siblings.empty() ? id : siblings[0], topology.cores)
            .first;
    topology.cores = static_cast<int>(core_of_first_sibling.size());
    const int package = read_number<int>(folder / "physical_package_id").value_or(0);
    topology.cpus.push_back({id, core->second, std::max(package, 0)});
  }
  if (topology.cpus.empty())
    throw Error{fmt::format("found no CPU in {} or {}; check --sysfs and --procfs",
                            roots.sysfs.string(), roots.procfs.string())};
  return topology;
}

} // namespace ergon
