#include <ergon/sensors/containers/container_names.hpp>

#include <ergon/tests/sensors/system/http_server.hpp>

namespace ergon::test {

namespace {

const std::string first_id(64, '1');
const std::string second_id(64, '2');

struct ContainerHost : Scratch {
  std::filesystem::path socket = path() / "docker.sock";
  ContainerNames names{{socket, path()}};
  Heard heard;

  Row describe(const std::string& id) { return names.describe(id, heard); }

  void docker(const std::string& id, const std::string& name, const std::string& running = "true") {
    write("var/lib/docker/containers/" + id + "/config.v2.json",
          R"({"State":{"Running":)" + running + R"(},"Config":{"Labels":null},"Name":"/)" + name +
              "\"}");
  }

  void containerd(const std::string& space, const std::string& id, const std::string& annotations) {
    write("run/containerd/io.containerd.runtime.v2.task/" + space + '/' + id + "/config.json",
          R"({"annotations":{)" + annotations + "}}");
  }
};

const std::string kubernetes_labels = R"({"io.kubernetes.container.name":"nginx",
  "io.kubernetes.pod.name":"web-0","io.kubernetes.pod.namespace":"shop"})";

} // namespace

TEST_CASE_FIXTURE(ContainerHost, "a container is named from its runtime's files, not the daemon") {
  const HttpServer daemon{"[]", 200, socket};
  const auto podman = R"([{"id":")" + second_id + R"(","names":["db"]},{"id":")" + first_id +
                      R"(","names":["web"]}])";
  SUBCASE("Docker") {
    docker(first_id, "web", "false");
  }
  SUBCASE("Podman") {
    write("var/lib/containers/storage/overlay-containers/containers.json", podman);
  }
  SUBCASE("Podman with --rm") {
    write("var/lib/containers/storage/vfs-containers/volatile-containers.json", podman);
  }
  SUBCASE("nerdctl") {
    containerd("default", first_id, R"("nerdctl/name":"web")");
  }
  CHECK(describe(first_id) == Row{Kind::container, "web", {{"id", first_id}}});
  CHECK(heard.times(Anomaly::container_lookups_failed) == 0);
  CHECK(daemon.requests().empty());
}

TEST_CASE_FIXTURE(ContainerHost, "a Kubernetes container is named by namespace, pod and name") {
  std::optional<HttpServer> daemon;
  SUBCASE("containerd") {
    containerd("k8s.io", first_id, R"("io.kubernetes.cri.container-name":"nginx",
      "io.kubernetes.cri.sandbox-name":"web-0","io.kubernetes.cri.sandbox-namespace":"shop")");
  }
  SUBCASE("CRI-O") {
    write("run/containers/storage/overlay-containers/" + first_id + "/userdata/config.json",
          R"({"annotations":)" + kubernetes_labels + "}");
  }
  SUBCASE("the kubelet's links") {
    write("var/log/containers/other_shop_nginx-" + second_id + ".log", "");
    write("var/log/containers/web-0_shop_nginx-" + first_id + ".log", "");
  }
  SUBCASE("Docker's daemon") {
    daemon.emplace(R"([{"Id":")" + first_id + R"(","Names":["/k8s_nginx"],"Labels":)" +
                       kubernetes_labels + "}]",
                   200, socket);
  }
  CHECK(describe(first_id) == Row{Kind::container,
                                  "shop/web-0/nginx",
                                  {{"id", first_id}, {"pod", "web-0"}, {"namespace", "shop"}}});
}

TEST_CASE_FIXTURE(ContainerHost, "a pod's sandbox is called POD") {
  containerd("k8s.io", first_id, R"("io.kubernetes.cri.sandbox-name":"web-0",
    "io.kubernetes.cri.sandbox-namespace":"shop")");
  CHECK(describe(first_id).name == "shop/web-0/POD");
}

TEST_CASE_FIXTURE(ContainerHost, "the daemon is asked once, by the list call") {
  write("var/lib/docker/containers/" + first_id + "/config.v2.json", R"({"Name":"/cut)");
  const HttpServer daemon{R"([{"Id":")" + first_id + R"(","Names":["/app/db","/db"]}])", 200,
                          socket};
  CHECK(describe(first_id).name == "db");
  CHECK(describe(first_id).name == "db");
  CHECK(daemon.requests() == std::vector{"GET /containers/json?all=1&filters=%7B%22id%22%3A%5B%22" +
                                         first_id + "%22%5D%7D HTTP/1.1"});
}

TEST_CASE_FIXTURE(ContainerHost, "a container that nothing knows has a short id, counted once") {
  CHECK(describe(first_id) == Row{Kind::container, "111111111111", {{"id", first_id}}});
  CHECK(describe(first_id).name == "111111111111");
  CHECK(heard.times(Anomaly::container_lookups_failed) == 1);
}

TEST_CASE_FIXTURE(ContainerHost, "a daemon that hangs or talks nonsense is left alone") {
  std::optional<HttpServer> daemon;
  SUBCASE("hung") {
    daemon.emplace("", HttpServer::never_answer, socket);
  }
  SUBCASE("not JSON") {
    daemon.emplace("<html>", 200, socket);
  }
  CHECK(describe(first_id).name == "111111111111");
  CHECK(describe(second_id).name == "222222222222");
  CHECK(eventually([&] { return daemon->requests().size() == 1; }));
  CHECK(heard.times(Anomaly::container_lookups_failed) == 2);
  CHECK(heard.said("no names came from " + socket.string()));
}

TEST_CASE_FIXTURE(ContainerHost, "two runtimes never share a name, but a replacement keeps it") {
  const std::string third_id(64, '3');
  docker(first_id, "web");
  containerd("default", second_id, R"("nerdctl/name":"web")");
  docker(third_id, "web");
  CHECK(describe(first_id).name == "web");
  CHECK(describe(second_id).name == "web@containerd-default");
  CHECK(describe(third_id).name == "web");
}

TEST_CASE_FIXTURE(ContainerHost, "the running names come from files and the daemon") {
  docker(first_id, "web");
  docker(second_id, "stopped", "false");
  const HttpServer daemon{R"([{"Id":"1","Names":["/web"]},{"Id":"3","Names":["/db"]}])", 200,
                          socket};
  CHECK(names.running_names() == std::vector<std::string>{"db", "web"});
}

} // namespace ergon::test
