#include <ergon/sensors/tasks/process.hpp>

#include <ergon/sensors/tasks/cgroups.hpp>
#include <ergon/sensors/tasks/procfs.hpp>
#include <ergon/tests/support/process.hpp>
#include <ergon/tests/support/property.hpp>
#include <ergon/tests/support/support.hpp>

#include <algorithm>

using namespace ergon;

namespace {

Identity started_as(std::string comm, std::string executable, std::string line) {
  std::ranges::replace(line, ' ', '\0');
  return {std::move(comm), std::move(executable), line + '\0'};
}

bool goes_by(const Identity& identity, std::string_view name) {
  return std::ranges::count(names_of(identity), name) > 0;
}

} // namespace

TEST_CASE("a process goes by its command, executable and script names, however long") {
  const auto linked = started_as("a-very-long-lin", "tool", "/bin/a-very-long-link-name --x");
  CHECK(goes_by(linked, "a-very-long-link-name"));
  CHECK(goes_by(linked, "tool"));
  CHECK_FALSE(goes_by(linked, "a-very-long-link-other"));
  CHECK(goes_by(started_as("a-long-awk-scri", "mawk", "awk -f ./a-long-awk-script"),
                "a-long-awk-script"));
  CHECK(goes_by(started_as("python3", "", "python3 /srv/app.py"), "app.py"));
  CHECK_FALSE(goes_by(started_as("vim", "vim.basic", "vim app.py"), "app.py"));
}

TEST_CASE("an application is an interpreter's script, else the executable") {
  const auto application = [](const char* executable, const char* line) {
    return std::string{application_of(started_as("comm", executable, line))};
  };
  CHECK(application("python3.11", "python3 -u -W ignore /srv/app.py x") == "app.py");
  CHECK(application("python3.11", "python3 -m http.server") == "http.server");
  CHECK(application("python3.11", "python3 -c secret") == "python3.11");
  CHECK(application("bash", "bash -xec secret") == "bash");
  CHECK(application("bash", "bash -e build.sh") == "build.sh");
  CHECK(application("bash", "bash -euo pipefail build.sh") == "build.sh");
  CHECK(application("perl", "perl -lane secret") == "perl");
  CHECK(application("java", "java -cp lib -Xmx1g kafka.Kafka") == "kafka.Kafka");
  CHECK(application("sha256sum", "sha256sum file") == "sha256sum");
  CHECK(application("", "nginx: worker") == "comm");
}

TEST_CASE("a status line is read right whatever the name in it") {
  test::check_property([](const std::string& comm) {
    const auto status = parse_process_status(
        "7 (" + comm + ") R 1 2 3 0 -1 0 10 20 30 40 50 60 70 80 20 0 4 0 999 0 0\n");
    RC_ASSERT(status->comm == comm);
    RC_ASSERT(status->parent == 1);
    RC_ASSERT(status->threads == 4);
    RC_ASSERT(status->start_ticks == 999U);
    RC_ASSERT(status->own[usage::cpu_ns] == 110 * clock_tick_ns());
    RC_ASSERT(status->reaped[usage::major_faults] == 40);
  });
  CHECK_FALSE(parse_process_status("7 (cut) R 1 2"));
}

TEST_CASE("a status file that is kept open follows its process to the end") {
  Procfs procfs{"/proc"};
  test::Started shell{
      {"sh", "-c", "echo ready; read a; printf other >/proc/$$/comm; echo done; cat"}};
  shell.await_out("ready");
  Descriptor kept;
  const auto name = [&] { return procfs.status(shell.pid(), kept).value_or(ProcessStatus{}).comm; };
  CHECK(name() == "sh");
  REQUIRE(kept);
  shell.send("\n");
  shell.await_out("done");
  CHECK(name() == "other");
  shell.finish();
  CHECK(!procfs.status(shell.pid(), kept));
}

TEST_CASE("the processes of a recorded /proc are read") {
  const auto root = test::shared_data("power/procfs-fixtures/proc");
  if (!root)
    return;
  Procfs procfs{*root};
  CHECK(procfs.pids() == std::vector{584, 26231, 26232, 26233, 27079});
  CHECK(procfs.status(584)->comm == "(a b ) ( c d) ");
  CHECK(procfs.cpu_ns(26231) == (1677 + 44) * clock_tick_ns());
  CHECK(procfs.threads(27079).size() == 5);
}

TEST_CASE("a cgroup is named by its folder, its path or its unit, in v1, v2 or both") {
  const test::Scratch procfs;
  procfs.write("self/cgroup", "4:cpu,cpuacct:/\n1:name=systemd:/\n0::/\n");
  procfs.write("self/mountinfo",
               "1 0 0:1 / /cg/unified rw shared:1 - cgroup2 cgroup2 rw\n"
               "2 0 0:2 /docker/abc /cg/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n");
  const CgroupHierarchies hierarchies{procfs.path()};
  const auto selects = [&](const char* typed, int hierarchy, const char* path) {
    return hierarchies.pattern_for(typed).matches({hierarchy, path});
  };
  CHECK(selects("/cg/unified/a/", 0, "/a/nested"));
  CHECK_FALSE(selects("/cg/unified/a", 0, "/ab"));
  CHECK_FALSE(selects("/cg/unified/a", 4, "/a"));
  CHECK(selects("/cg/unified", 0, "/a"));
  CHECK(selects("/cg/cpu,cpuacct/inner", 4, "/docker/abc/inner"));
  CHECK(selects("/a", 4, "/a"));
  CHECK_FALSE(selects("/a", 0, "/b/a"));
  CHECK_FALSE(selects("/", 0, "/../outside"));
  CHECK(selects("nginx.service", 1, "/system.slice/nginx.service/worker"));
  CHECK_FALSE(selects("nginx.service", 1, "/system.slice/not-nginx.service"));

  const Identity identity{.cgroups = {{9, "/memory"}, {4, "/cpu"}, {1, "/systemd"}, {0, "/"}}};
  CHECK(hierarchies.paths_of(identity) ==
        std::vector<std::string_view>{"/systemd", "/cpu", "/memory"});
}
