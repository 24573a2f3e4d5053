#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace ergon {

/// What a container runtime knows of one container.
struct ContainerInfo {
  std::string runtime; ///< Names are unique within it.
  std::string name;
  std::string pod; ///< Empty outside Kubernetes.
  std::string pod_namespace;
};

/// Finds a container in the files of Docker, containerd, CRI-O, Podman or the kubelet, under
/// `root`. With an empty id it lists those that seem to be running. Unreadable files are passed by.
[[nodiscard]] std::vector<ContainerInfo> containers_in_files(const std::filesystem::path& root,
                                                             const std::string& id);

/// Does the same through the Docker API. Throws an Error if the daemon gives no usable answer.
[[nodiscard]] std::vector<ContainerInfo> containers_in_daemon(const std::filesystem::path& socket,
                                                              const std::string& id);

} // namespace ergon
