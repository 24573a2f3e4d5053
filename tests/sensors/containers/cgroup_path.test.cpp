#include <ergon/sensors/containers/cgroup_path.hpp>

#include <ergon/tests/support/support.hpp>

#include <fmt/format.h>

namespace ergon::test {

TEST_CASE("a container's id is found in every runtime's layout") {
  const std::string id = std::string(60, 'a') + "0123";
  const std::string outer(64, 'b');
  for (const auto* layout : {
           "/docker/{0}",
           "/system.slice/docker-{0}.scope",
           "/system.slice/docker-{0}.scope/system.slice/cron.service",
           "/system.slice/docker-{0}.scope (deleted)",
           "/../docker-{0}.scope",
           "/docker/{1}/docker/{0}",
           "/machine.slice/libpod-{0}.scope/container",
           "/libpod_parent/libpod-{0}",
           "/machine.slice/machine-libpod_pod_{1}.slice/libpod-{0}.scope",
           "/system.slice/web.service/libpod-payload-{0}",
           "/user.slice/user-1000.slice/user@1000.service/user.slice/libpod-{0}.scope",
           "/docker/{0}/machine.slice/libpod-conmon-{1}.scope",
           "/default/{0}",
           "/system.slice/nerdctl-{0}.scope",
           "/kubepods/burstable/pod2c48913c-b29f-11e7-9350-020968147796/{0}",
           "/kubepods.slice/kubepods-pod2c48913c_b29f.slice/cri-containerd-{0}.scope",
           "/kubepods.slice/kubepods-pod2c48913c_b29f.slice/crio-{0}.scope/container",
           "/system.slice/containerd.service/kubepods-pod2c48913c.slice:cri-containerd:{0}",
       }) {
    INFO(std::string{layout});
    CHECK(container_id_of(fmt::format(fmt::runtime(layout), id, outer)) == id);
  }
}

TEST_CASE("conmon, health checks and pods are no containers") {
  for (const auto* layout : {"", "/", "/system.slice/docker.service", "/docker/{0}a",
                             "/machine.slice/libpod-conmon-{0}.scope", "/kubepods/crio-conmon-{0}",
                             "/system.slice/{0}.service", "/machine-libpod_pod_{0}.slice"}) {
    INFO(std::string{layout});
    CHECK_FALSE(container_id_of(fmt::format(fmt::runtime(layout), std::string(64, 'c'))));
  }
}

TEST_CASE("a cgroup's unit is the innermost one that is no slice") {
  CHECK(unit_of("/system.slice/nginx.service") == "nginx.service");
  CHECK(unit_of("/system.slice/systemd-udevd.service/udev") == "systemd-udevd.service");
  CHECK(unit_of("/user.slice/user@1000.service/app.slice/app-vim-7.scope") == "app-vim-7.scope");
  CHECK(unit_of("/user.slice/user@1000.service/app.slice") == "user@1000.service");
  CHECK(unit_of("/system.slice/_cpu.service") == "cpu.service");
  CHECK_FALSE(unit_of("/system.slice"));
  CHECK_FALSE(unit_of("/"));
}

} // namespace ergon::test
