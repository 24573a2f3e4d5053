#include <ergon/sensors/containers/container_names.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/sensors/containers/cgroup_path.hpp>

#include <algorithm>
#include <cerrno>
#include <fmt/format.h>
#include <set>
#include <unistd.h>

namespace ergon {

namespace {

constexpr std::size_t short_id_digits = 12;
constexpr std::size_t most_cached_names = 4096;
constexpr std::chrono::seconds unknown_name_lifetime{10};
constexpr std::chrono::seconds shortest_daemon_rest{10};
constexpr std::chrono::seconds longest_daemon_rest{600};

std::string full_name(const ContainerInfo& container) {
  if (container.pod.empty())
    return container.name;
  return fmt::format("{}/{}/{}", container.pod_namespace, container.pod, container.name);
}

} // namespace

ContainerNames::ContainerNames(ContainerSettings settings) : settings_{std::move(settings)} {}

Row ContainerNames::describe(const std::string& id, Diagnostics& diagnostics) {
  const auto cached = cache_.find(id);
  const bool seen = cached != cache_.end();
  if (seen && (!cached->second.runtime.empty() ||
               Clock::now() < cached->second.looked_up + unknown_name_lifetime))
    return cached->second.row;

  auto entry = look_up(id);
  if (entry.runtime.empty() && !seen) {
    diagnostics.count(Anomaly::container_lookups_failed, 1);
    if (!daemon_problem_.empty())
      diagnostics.notice("some containers are shown by id: " + daemon_problem_);
  }
  if (!seen && cache_.size() >= most_cached_names)
    cache_.erase(
        std::ranges::min_element(cache_, {}, [](const auto& old) { return old.second.looked_up; }));
  return (cache_[id] = std::move(entry)).row;
}

ContainerNames::Entry ContainerNames::look_up(const std::string& id) {
  Entry entry{{Kind::container, id.substr(0, short_id_digits), {{"id", id}}}, {}, Clock::now()};
  if (!is_container_id(id))
    return entry;
  auto found = containers_in_files(settings_.root, id);
  if (found.empty())
    found = ask_daemon(id);
  if (found.empty())
    return entry;

  const auto& container = found.front();
  const auto name = full_name(container);
  // Within one runtime a name passes from a container to its replacement, which continues the row.
  const bool taken = std::ranges::any_of(cache_, [&](const auto& other) {
    return other.second.row.name == name && other.second.runtime != container.runtime;
  });
  entry.row.name = taken ? name + '@' + container.runtime : name;
  entry.runtime = container.runtime;
  if (!container.pod.empty()) {
    entry.row.labels.emplace_back("pod", container.pod);
    entry.row.labels.emplace_back("namespace", container.pod_namespace);
  }
  return entry;
}

std::vector<ContainerInfo> ContainerNames::ask_daemon(const std::string& id) {
  const auto& socket = settings_.docker_socket;
  if (::access(socket.c_str(), W_OK) != 0) {
    if (errno == EACCES)
      daemon_problem_ = with_errno("cannot use " + socket.string(), errno) +
                        "; join the group that owns it, or run as root";
    return {};
  }
  if (Clock::now() < daemon_rests_until_)
    return {};
  try {
    auto found = containers_in_daemon(socket, id);
    daemon_problem_.clear();
    daemon_rest_ = {};
    return found;
  } catch (const Error& error) {
    daemon_problem_ = fmt::format("no names came from {}: {}", socket.string(), error.what());
    daemon_rest_ = std::clamp(2 * daemon_rest_, shortest_daemon_rest, longest_daemon_rest);
    daemon_rests_until_ = Clock::now() + daemon_rest_;
    return {};
  }
}

std::vector<std::string> ContainerNames::running_names() {
  std::set<std::string> names;
  for (const auto& found : {containers_in_files(settings_.root, {}), ask_daemon({})})
    for (const auto& container : found)
      names.insert(full_name(container));
  return {names.begin(), names.end()};
}

} // namespace ergon
