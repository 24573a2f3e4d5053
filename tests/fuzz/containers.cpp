// The Docker API's answers, container runtimes' files, and the paths of containers' cgroups.
// Instruments: sensors/containers/*.cpp
#include <ergon/sensors/containers/cgroup_path.hpp>
#include <ergon/sensors/containers/docker_reply.hpp>
#include <ergon/tests/fuzz/fuzzer.hpp>

namespace ergon::fuzz {

const Fuzzer containers_fuzzer{[](std::string_view input) {
  if (const auto id = container_id_of(input))
    require(is_container_id(*id), "a cgroup gives a whole id");
  std::ignore = unit_of(input);
  const std::string id = input.size() % 2 == 0 ? "" : "id";
  for (const auto* file : {"var/lib/docker/containers/id/config.v2.json",
                           "run/containerd/io.containerd.runtime.v2.task/k8s.io/id/config.json",
                           "run/containers/storage/overlay-containers/id/userdata/config.json",
                           "var/lib/containers/storage/overlay-containers/containers.json"})
    as_file(input, file);
  for (const auto& container : containers_in_files(folder(), id))
    require(!container.name.empty(), "a container has a name");
  std::ignore = containers_in_reply(std::string{input}, id);
}};

} // namespace ergon::fuzz
