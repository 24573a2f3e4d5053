#pragma once

#include <ergon/bus/diagnostics.hpp>
#include <ergon/bus/frame.hpp>
#include <ergon/sensors/containers/runtimes.hpp>

#include <chrono>
#include <map>

namespace ergon {

struct ContainerSettings {
  std::filesystem::path docker_socket = "/var/run/docker.sock";
  std::filesystem::path root = "/"; ///< The prefix of the runtimes' state folders.

  auto operator<=>(const ContainerSettings&) const = default;
};

/// Turns the ids in cgroup paths into the names that people gave their containers. It reads the
/// runtimes' files, and asks Docker's daemon only where those do not say. A call waits at most
/// half a second for the daemon, and after a failure leaves it alone for a growing time.
class ContainerNames {
public:
  explicit ContainerNames(ContainerSettings settings);

  /// Returns a container's row, with the label `id`, and `pod` and `namespace` in Kubernetes. A
  /// container that nothing knows is named by the first 12 digits of its id, and counted.
  [[nodiscard]] Row describe(const std::string& id, Diagnostics& diagnostics);

  /// Returns the sorted names of the containers that seem to be running, for suggestions.
  [[nodiscard]] std::vector<std::string> running_names();

private:
  using Clock = std::chrono::steady_clock;

  struct Entry {
    Row row;
    std::string runtime; ///< Empty if nothing knew the container.
    Clock::time_point looked_up;
  };

  [[nodiscard]] std::vector<ContainerInfo> ask_daemon(const std::string& id);
  [[nodiscard]] Entry look_up(const std::string& id);

  ContainerSettings settings_;
  std::map<std::string, Entry> cache_;
  std::string daemon_problem_;
  Clock::time_point daemon_rests_until_;
  std::chrono::seconds daemon_rest_{0};
};

} // namespace ergon
