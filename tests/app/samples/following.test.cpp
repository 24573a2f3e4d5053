#include <ergon/tests/app/samples/sampled.hpp>

#include <ergon/tests/support/own_cgroups.hpp>

#include <csignal>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

using namespace ergon;
using namespace ergon::test;

namespace {

/// Has the kernel refuse perf events to the calling process, as a container's profile does.
void close_perf_events() {
  std::array<sock_filter, 4> steps{{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                                    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
                                    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EACCES),
                                    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)}};
  const sock_fprog filter{steps.size(), steps.data()};
  ::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  ::prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
}

/// Gives the program a name that no other process has.
std::string unique_program(const Bench& bench) {
  auto name = "s" + std::filesystem::path{bench.path("")}.parent_path().string();
  name.erase(1, name.size() - 7);
  std::filesystem::copy_file(bench.path("sampled"), bench.path(name));
  return name;
}

} // namespace

TEST_CASE("a running application is sampled with its new threads and children, and nothing else") {
  as_each_user([](User user) {
    const Bench bench;
    const auto name = unique_program(bench);
    Started target{
        {bench.path(name), "wait", "here", "threads", "4", "child", "60", "wait", "done"}, user};
    Started other{{bench.path("sampled"), "wait", "here", "realigned", "60", "wait", "done"}, user};
    target.await_out("here");
    const auto sampled = bench.watch({name, "--threads"}, user, [&](const Started&) {
      let_go_on(other);
      let_go_on(target);
    });
    INFO(sampled.stacks());
    CHECK(sampled.count("*;in_thread;spin") == near(80, 0.3));
    CHECK(sampled.count("_start;*;in_child;spin") == near(60, 0.3));
    CHECK(sampled.count("*realigned*") == 0);
    CHECK(sampled.number("SELECT count(DISTINCT tid) FROM samples JOIN threads USING (tid) WHERE "
                         "threads.name = 'spinner'") == 4);
  });
}

TEST_CASE("root samples a process that is a target by name and lives less than a tick") {
  if (!as_root_or_skip("samples of whole CPUs") || !permitted({"bpf"}))
    return;
  const Bench bench;
  const auto name = unique_program(bench);
  const auto sampled = bench.watch({name, "-i", "500ms"}, User::current, [&](const Started&) {
    for (int i = 0; i < 10; ++i)
      run({bench.path(name), "spin", "10"});
  });
  CHECK(sampled.count("_start;*;main;spin") == near(100, 0.3));
}

TEST_CASE("a cgroup's processes are sampled") {
  OwnCgroups cgroups{""};
  if (!cgroups)
    return skip("cannot make a v2 cgroup");
  const Bench bench;
  const auto folder = cgroups.folder("sampled");
  const auto sampled = bench.watch({"--cgroup", folder}, User::current, [&](const Started&) {
    run({bench.path("sampled"), "realigned", "30"});
    Started inside{{bench.path("sampled"), "spin", "150", "sleep", "100"}, User::current, [&] {
                     move_to(folder, 0);
                   }};
    inside.finish();
  });
  INFO(sampled.stacks());
  CHECK(sampled.count("_start;*;main;spin") >= 100);
  CHECK(sampled.count("*realigned*") == 0);
}

TEST_CASE("--all samples every process, here those of a PID namespace") {
  if (!as_root_or_skip("a PID namespace"))
    return;
  const Bench bench;
  const auto outcome = run(Words{"unshare", "--pid", "--fork", "--kill-child", "--mount-proc", "sh",
                                 "-ec", R"("$@" & until [ -s "$0/run.ergon" ]; do sleep 0.01; done
                                 "$0/sampled" spin 300; kill -TERM $!; wait $!)",
                                 bench.path("")} +
                           bench.recorder({"--all"}));
  CHECK(Sampled{bench.path("run.ergon"), outcome}.count("_start;*;main;spin") >= 100);
}

TEST_CASE("--no-children leaves out the samples of a command's children") {
  if (!may_sample())
    return;
  const Bench bench;
  const auto sampled =
      bench.record({"--no-children", "--", "./sampled", "spin", "30", "child", "30"});
  CHECK(sampled.count("*;main;spin") > 0);
  CHECK(sampled.count("*;in_child;spin") == 0);
}

TEST_CASE("a command whose processes end within a sample or two is warned of") {
  if (!may_sample())
    return;
  const Bench bench;
  const auto said = [&](const std::string& script) {
    return bench.record({"-F", "100", "--", "sh", "-c", script}).said();
  };
  CHECK(contains(said("for i in $(seq 120); do (:); done"), "too small a share"));
  CHECK_FALSE(contains(said("(:)"), "too small a share"));
}

TEST_CASE("samples that did not fit the kernel's buffers are counted") {
  if (!may_sample())
    return;
  const Bench bench;
  Started program{{bench.path("sampled"), "wait", "here", "spin", "500", "wait", "done"}};
  program.await_out("here");
  const auto sampled = bench.watch({"-F", "2000", "--pid", std::to_string(program.pid())},
                                   User::current, [&](const Started& ergon) {
                                     ergon.signal(SIGSTOP);
                                     let_go_on(program);
                                     ergon.signal(SIGCONT);
                                   });
  CHECK(sampled.stat("samples_lost") > 0);
  CHECK(sampled.stat("samples_lost") + sampled.count("*") == near(1000, 0.15));
  CHECK(contains(sampled.said(), "samples were lost"));
}

TEST_CASE("where perf is closed, sampling exits 1 with the remedy, and runs and writes nothing") {
  const Bench bench;
  const auto outcome =
      Started{bench.recorder({"--", "echo", "ran"}), User::ordinary, close_perf_events}.finish();
  CHECK(outcome.status == 1);
  CHECK(contains(outcome.err, "samples need perf events"));
  CHECK(contains(outcome.err, "run with sudo"));
  CHECK(outcome.out.empty());
  CHECK_FALSE(std::filesystem::exists(bench.path("run.ergon")));
}

TEST_CASE("another user's process is refused") {
  if (!as_root_or_skip("another user's process") || !may_sample(User::ordinary))
    return;
  const Bench bench;
  const Started program{{bench.path("sampled"), "wait", "here"}};
  const auto outcome =
      run(bench.recorder({"--pid", std::to_string(program.pid())}), User::ordinary);
  CHECK(outcome.status == 1);
  CHECK(contains(outcome.err, "is not yours to sample"));
}

TEST_CASE("sample options that cannot work are usage errors") {
  const Bench bench;
  for (const auto& [options, cause] : std::vector<std::pair<Words, std::string>>{
           {{"-F", "0"}, "from 1 to 20000 Hz"},
           {{"-F", "1e9"}, "from 1 to 20000 Hz"},
           {{"-F", "fast"}, "--frequency"},
           {{"--stack-kib", "65"}, "from 1 to 64"},
           {{"--debug-dir", "absent"}, "no folder 'absent'"}}) {
    const auto outcome = run(bench.recorder(options + Words{"--", "true"}));
    INFO(outcome.err);
    CHECK(outcome.status == 2);
    CHECK(contains(outcome.err, cause));
  }
  CHECK(contains(run(ergon_with({"monitor", "-F", "99", "sh"})).err, "needs --samples"));
}
