#include <ergon/tests/app/live/live.hpp>

#include <ergon/tests/sensors/system/http_server.hpp>
#include <ergon/tests/support/own_cgroups.hpp>

#include <fcntl.h>
#include <linux/sched.h>
#include <sys/syscall.h>
#include <sys/wait.h>

using namespace ergon;
using namespace ergon::test;

namespace {

namespace fs = std::filesystem;

void on_each_hierarchy(const std::function<void(const Way&, OwnCgroups&)>& test) {
  for (const std::string controller : {"", "pids"}) {
    INFO("in cgroup ", std::string{controller.empty() ? "v2" : "v1"});
    OwnCgroups cgroups{controller};
    if (cgroups)
      on_each_backend([&](const Way& way) { test(way, cgroups); });
    else
      skip(controller.empty() ? "cannot make a v2 cgroup" : "cannot make a v1 cgroup");
  }
}

/// Starts a workload in a cgroup. It takes its steps when it is sent a byte, and then stays.
std::unique_ptr<Started> start_in(const fs::path& folder, const Words& steps, User user) {
  auto started = std::make_unique<Started>(Words{workload_program(), "say", "here", "wait"} +
                                               steps + Words{"say", "done", "wait"},
                                           user, [&] { move_to(folder, 0); });
  started->await_out("here");
  return started;
}

void let_work(const Started& workload) {
  workload.send("x");
  workload.await_out("done");
}

} // namespace

TEST_CASE("a cgroup has all that runs beneath it, and nothing is moved to measure it") {
  on_each_hierarchy([](const Way& way, OwnCgroups& cgroups) {
    const auto outer = cgroups.folder("outer");
    const auto direct = start_in(outer, {"spin", "60"}, way.user);
    const auto nested =
        start_in(cgroups.folder("outer/inner"), {"spin", "90", "faults", "3000"}, way.user);
    const auto beside = start_in(cgroups.folder("outer-not"), {"spin", "30"}, way.user);
    const auto places = content_of("/proc/" + std::to_string(nested->pid()) + "/cgroup");
    const auto inner = cgroups.path() + "/outer/inner";
    Watching monitor{way, {"--cgroup", outer, "--cgroup", inner}};
    for (const auto* workload : {&direct, &nested, &beside})
      let_work(**workload);
    CHECK(content_of("/proc/" + std::to_string(nested->pid()) + "/cgroup") == places);
    const auto results = monitor.stop();
    const double nested_seconds = nested->finish().cpu_seconds();
    CHECK(cpu_in(results, inner) == near_seconds(nested_seconds, 0.05));
    CHECK(cpu_in(results, outer.string()) == near_seconds(0.06 + nested_seconds, 0.05));
    CHECK(summary_of(results.out, inner)["kind"] == "cgroup");
    CHECK(summary_of(results.out, inner)["counters"]["page-faults"].get<double>() ==
          near(3000, 0.03));
  });
}

TEST_CASE("a process that is moved counts where it is at the time") {
  on_each_hierarchy([](const Way& way, OwnCgroups& cgroups) {
    const auto from = cgroups.folder("from");
    const auto to = cgroups.folder("to");
    const auto workload = start_in(from,
                                   {"spin", "50", "say", "half", "wait", "spin", "100", "say",
                                    "moved", "wait", "faults", "2000"},
                                   way.user);
    Watching monitor{way, {"--cgroup", from, "--cgroup", to}};
    workload->send("x");
    workload->await_out("half");
    monitor.await_tick();
    move_to(to, workload->pid());
    workload->send("x");
    workload->await_out("moved");
    monitor.await_tick();
    let_work(*workload);
    const auto results = monitor.stop();
    CHECK(cpu_in(results, from.string()) == near_seconds(0.05, 0.1));
    CHECK(cpu_in(results, to.string()) ==
          near_seconds(workload->finish().cpu_seconds() - 0.05, 0.05));
    CHECK(summary_of(results.out, to.string())["counters"]["page-faults"].get<double>() ==
          near(2000, 0.05));
  });
}

TEST_CASE("a process that is born into a cgroup counts there, however soon both are gone") {
  OwnCgroups cgroups{""};
  if (!cgroups || !permitted({"bpf"}))
    return skip("a short-lived cgroup needs v2 and the bpf back end");
  const auto program = workload_program();
  Watching monitor{{"bpf"}, {"--cgroup", cgroups.path(), "--by", "cgroup", "--all", "-i", "300ms"}};
  const auto folder = cgroups.folder("") / "brief";
  fs::create_directory(folder);
  const Descriptor opened{::open(folder.c_str(), O_DIRECTORY | O_CLOEXEC)};
  clone_args arguments{.flags = CLONE_INTO_CGROUP,
                       .exit_signal = SIGCHLD,
                       .cgroup = static_cast<__u64>(opened.number())};
  const auto pid = static_cast<int>(::syscall(SYS_clone3, &arguments, sizeof arguments));
  if (pid == 0)
    ::_exit(::execl(program.c_str(), "workload", "spin", "20", nullptr));
  REQUIRE(pid > 0);
  rusage used{};
  ::wait4(pid, nullptr, 0, &used);
  CHECK(eventually([&] { return ::rmdir(folder.c_str()) == 0; }));
  CHECK(cpu_in(monitor.stop(), cgroups.path() + "/brief") ==
        near_seconds(Outcome{.used = used}.cpu_seconds(), 0.05));
}

TEST_CASE("containers are found by name or id, and workloads as they appear") {
  const std::string id = "0123abcd" + std::string(56, 'e');
  const Scratch scratch;
  const auto socket = scratch.path() / "docker.sock";
  const HttpServer docker{R"([{"Id":")" + id + R"(","Names":["/web"]}])", 200, socket};
  fs::permissions(socket, fs::perms::all);
  on_each_hierarchy([&](const Way& way, OwnCgroups& cgroups) {
    Watching named{way,
                   {"--docker-socket", socket, "--container", "web", "--container", "0123abcd"}};
    Watching split{
        way, {"--docker-socket", socket, "--cgroup", cgroups.path(), "--by", "workload", "--all"}};
    const auto container =
        start_in(cgroups.folder("docker-" + id + ".scope"), {"spin", "80"}, way.user);
    const auto service = start_in(cgroups.folder("backup.service"), {"spin", "40"}, way.user);
    let_work(*container);
    let_work(*service);
    const auto by_name = named.stop();
    const auto by_workload = split.stop();
    CHECK(cpu_in(by_name, "web") == near_seconds(0.082, 0.06));
    CHECK(cpu_in(by_name, "0123abcd") == cpu_in(by_name, "web"));
    const auto row = summary_of(by_workload.out, "web");
    CHECK(row["kind"] == "container");
    CHECK(row["labels"]["id"] == id);
    CHECK(row["cpu_seconds"].get<double>() == near_seconds(0.082, 0.06));
    CHECK(summary_of(by_workload.out, "backup.service")["kind"] == "unit");
  });
}
