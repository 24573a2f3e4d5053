#include <ergon/sensors/containers/runtimes.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/bus/system/http.hpp>
#include <ergon/sensors/containers/cgroup_path.hpp>
#include <ergon/sensors/containers/docker_reply.hpp>
#include <ergon/sensors/system/files.hpp>

#include <cstdlib>
#include <simdjson.h>

namespace ergon {

namespace {

using JsonValue = simdjson::simdjson_result<simdjson::dom::element>;

std::string text_of(const JsonValue& value) {
  std::string_view text;
  return value.get(text) == simdjson::SUCCESS ? std::string{text} : std::string{};
}

/// The container that only holds a pod's namespaces has no name. Most runtimes call it POD.
ContainerInfo in_pod(std::string name, std::string pod, std::string pod_namespace) {
  return {"kubernetes", name.empty() ? "POD" : std::move(name), std::move(pod),
          std::move(pod_namespace)};
}

/// Reads a container's labels or annotations. `name` counts only outside Kubernetes.
ContainerInfo from_labels(std::string runtime, const std::string& name, const JsonValue& labels) {
  if (auto pod = text_of(labels["io.kubernetes.pod.name"]); !pod.empty())
    return in_pod(text_of(labels["io.kubernetes.container.name"]), std::move(pod),
                  text_of(labels["io.kubernetes.pod.namespace"]));
  if (auto pod = text_of(labels["io.kubernetes.cri.sandbox-name"]); !pod.empty())
    return in_pod(text_of(labels["io.kubernetes.cri.container-name"]), std::move(pod),
                  text_of(labels["io.kubernetes.cri.sandbox-namespace"]));
  return {std::move(runtime), name.substr(name.starts_with('/') ? 1 : 0)};
}

/// Legacy links add names such as /web/db beside the container's own.
std::string own_name(const JsonValue& names) {
  if (simdjson::dom::array list; names.get(list) == simdjson::SUCCESS)
    for (const auto entry : list)
      if (auto name = text_of(simdjson::dom::element{entry});
          name.find('/', 1) == std::string::npos)
        return name;
  return {};
}

/// One search through the runtimes' files, for one id or for all that are running.
class FileSearch {
public:
  FileSearch(std::filesystem::path root, std::string id)
      : root_{std::move(root)}, id_{std::move(id)} {}

  std::vector<ContainerInfo> run() {
    docker(root_ / "var/lib/docker");
    docker(root_ / "var/snap/docker/common/var-lib-docker");
    containerd(root_ / "run/containerd");
    containerd(root_ / "run/k3s/containerd");
    cri_o(root_ / "run/containers/storage/overlay-containers");
    podman(root_ / "var/lib/containers/storage");
    if (const char* home = ::secure_getenv("HOME")) {
      const auto data = root_ / std::filesystem::path{home}.relative_path() / ".local/share";
      docker(data / "docker");
      podman(data / "containers/storage");
    }
    kubelet(root_ / "var/log/containers");
    return std::move(found_);
  }

private:
  [[nodiscard]] bool done() const { return !id_.empty() && !found_.empty(); }

  [[nodiscard]] std::vector<std::string> entries(const std::filesystem::path& folder) const {
    return done() ? std::vector<std::string>{} : list_directory(folder);
  }

  [[nodiscard]] std::vector<std::string> ids_in(const std::filesystem::path& folder) const {
    return id_.empty() || done() ? entries(folder) : std::vector{id_};
  }

  JsonValue load(const std::filesystem::path& file) {
    const auto text = read_file(file);
    return text ? parser_.parse(*text) : JsonValue{simdjson::IO_ERROR};
  }

  void add(ContainerInfo container) {
    if (!container.name.empty())
      found_.push_back(std::move(container));
  }

  void docker(const std::filesystem::path& data) {
    for (const auto& id : ids_in(data / "containers")) {
      const auto config = load(data / "containers" / id / "config.v2.json");
      bool running = false;
      if (!id_.empty() || (config["State"]["Running"].get(running) == simdjson::SUCCESS && running))
        add(from_labels("docker", text_of(config["Name"]), config["Config"]["Labels"]));
    }
  }

  void containerd(const std::filesystem::path& state) {
    const auto tasks = state / "io.containerd.runtime.v2.task";
    for (const auto& space : entries(tasks))
      for (const auto& id : ids_in(tasks / space)) {
        const auto annotations = load(tasks / space / id / "config.json")["annotations"];
        add(from_labels("containerd-" + space, text_of(annotations["nerdctl/name"]), annotations));
      }
  }

  void cri_o(const std::filesystem::path& folder) {
    for (const auto& id : ids_in(folder))
      add(from_labels({}, {}, load(folder / id / "userdata/config.json")["annotations"]));
  }

  /// The list does not say which containers run. Those started with --rm are in the volatile one.
  void podman(const std::filesystem::path& storage) {
    for (const auto& driver : entries(storage))
      if (driver.ends_with("-containers"))
        for (const auto* list : {"containers.json", "volatile-containers.json"})
          podman_list(storage / driver / list);
  }

  void podman_list(const std::filesystem::path& file) {
    simdjson::dom::array list;
    if (load(file).get(list) != simdjson::SUCCESS)
      return;
    for (const auto container : list)
      if (id_.empty() || text_of(container["id"]) == id_)
        add({"podman", text_of(container["names"].at(0))});
  }

  /// Links named POD_NAMESPACE_CONTAINER-ID.log, which an ordinary user may list.
  void kubelet(const std::filesystem::path& logs) {
    for (const auto& link : entries(logs)) {
      const auto dash = link.rfind('-');
      auto names = std::string_view{link}.substr(0, dash);
      auto ending = std::string_view{link}.substr(dash + 1);
      const auto id = take_until(ending, '.');
      const std::string pod{take_until(names, '_')};
      const std::string pod_namespace{take_until(names, '_')};
      if (!names.empty() && (id_.empty() ? is_container_id(id) : id == id_))
        add(in_pod(std::string{names}, pod, pod_namespace));
    }
  }

  std::filesystem::path root_;
  std::string id_;
  simdjson::dom::parser parser_;
  std::vector<ContainerInfo> found_;
};

} // namespace

std::vector<ContainerInfo> containers_in_files(const std::filesystem::path& root,
                                               const std::string& id) {
  return FileSearch{root, id}.run();
}

std::vector<ContainerInfo> containers_in_daemon(const std::filesystem::path& socket,
                                                const std::string& id) {
  // Inspecting waits for the container's lock, which is held while it starts. Listing does not.
  std::string url = "http://localhost/containers/json";
  if (!id.empty())
    url += "?all=1&filters=%7B%22id%22%3A%5B%22" + id + "%22%5D%7D"; // {"id":["ID"]}
  return containers_in_reply(http_get({url, socket, std::chrono::milliseconds{500}, 16 << 20}), id);
}

std::vector<ContainerInfo> containers_in_reply(const std::string& reply, const std::string& id) {
  simdjson::dom::parser parser;
  simdjson::dom::array list;
  if (parser.parse(reply).get(list) != simdjson::SUCCESS)
    throw Error{"the reply is no JSON list of containers"};
  std::vector<ContainerInfo> found;
  for (const auto container : list) {
    const auto name = own_name(container["Names"]);
    if (!name.empty() && (id.empty() || text_of(container["Id"]) == id))
      found.push_back(from_labels("docker", name, container["Labels"]));
  }
  return found;
}

} // namespace ergon
