#include <ergon/tests/app/live/live.hpp>

#include <ergon/bus/descriptor.hpp>
#include <ergon/bus/text.hpp>

#include <csignal>
#include <fcntl.h>
#include <linux/bpf.h>
#include <list>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

using namespace ergon;
using namespace ergon::test;

namespace {

std::vector<std::uint32_t> bpf_programs_of(int pid) {
  std::vector<std::uint32_t> ids;
  for (const auto& entry :
       std::filesystem::directory_iterator{"/proc/" + std::to_string(pid) + "/fdinfo"}) {
    const auto text = content_of(entry.path());
    if (const auto key = text.find("prog_id:"); key != std::string::npos)
      ids.push_back(static_cast<std::uint32_t>(std::stoul(text.substr(key + 8))));
  }
  return ids;
}

bool is_loaded(std::uint32_t program_id) {
  bpf_attr request{};
  request.prog_id = program_id;
  return static_cast<bool>(Descriptor{
      static_cast<int>(::syscall(SYS_bpf, BPF_PROG_GET_FD_BY_ID, &request, sizeof request))});
}

} // namespace

TEST_CASE("while the reader of its output stalls, a monitor keeps its totals") {
  const Scratch scratch;
  const auto pipe = scratch.path() / "pipe";
  REQUIRE(::mkfifo(pipe.c_str(), 0600) == 0);
  const Descriptor unread{::open(pipe.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)};
  const int room = ::fcntl(unread.number(), F_SETPIPE_SZ, 4096);
  const Program program;
  Started monitor{
      ergon_with({"monitor", program.name(), "-i", "1ms", "--format", "json", "-o", pipe})};
  REQUIRE(eventually([&] {
    int queued = 0;
    return ::ioctl(unread.number(), FIONREAD, &queued) == 0 && queued > room - 400;
  }));
  Started workload{program({"spin", "500", "say", "done", "wait"})};
  workload.await_out("done");
  Started reader{{"cat", pipe}};
  reader.await_out("tick");
  monitor.signal(SIGINT);
  CHECK(monitor.finish().status == 0);
  const auto results = reader.finish();
  double in_ticks = 0;
  for (const auto& tick : rows_of(results.out, "tick", program.name()))
    in_ticks += tick["cpu_seconds"].get<double>();
  CHECK(in_ticks == near_seconds(workload.finish().cpu_seconds(), 0.02));
  CHECK(in_ticks == near(cpu_in(results, program.name()), 1e-4));
  CHECK(summary_of(results.out, program.name())["stats"]["ticks_merged"] > 100);
}

TEST_CASE("a storm of forks that overflows the kernel's ring is counted, and keeps its CPU time") {
  if (!permitted({"bpf"}))
    return;
  const Program program;
  Watching monitor{{"bpf"}, {program.name()}};
  // Under emulation, all the forks together can take longer than one wait allows.
  const Words batches{"first", "second", "third"};
  Words steps{"say", "here", "wait"};
  for (const auto& batch : batches)
    steps = steps + Words{"forks", "3000", "0", "say", batch};
  Started workload{program(steps + Words{"wait"})};
  workload.await_out("here");
  monitor.await_tick();
  monitor.process().signal(SIGSTOP);
  workload.send("x");
  for (const auto& batch : batches)
    workload.await_out(batch);
  monitor.process().signal(SIGCONT);
  monitor.await_tick();
  const auto results = monitor.stop();
  CHECK(summary_of(results.out, program.name())["stats"]["process_events_lost"] > 0);
  // A parent's figures for a child leave out the last of its exit, which is much of these.
  const double reaped = workload.finish().cpu_seconds();
  CHECK(cpu_in(results, program.name()) > reaped * 0.97);
  CHECK(cpu_in(results, program.name()) < reaped * 1.5);
}

TEST_CASE("a target that is killed at any moment keeps what it had used") {
  on_each_backend([](const Way& way) {
    const Program program;
    // What a child spends before its exec is in its rusage, and is not the program's.
    double used = 0;
    std::list<Started> workloads;
    for (const auto* steps : {"10", "35", "60"}) {
      const auto& workload = workloads.emplace_back(
          program({"say", "ready", "wait", "spin", steps, "say", "now", "threads", "3", "30000"}),
          way.user);
      workload.await_out("ready");
      used -= cpu_seconds_of(workload.pid());
    }
    Watching monitor{way, {program.name(), "-i", "5ms"}};
    for (auto& workload : workloads) {
      workload.send("x");
      workload.await_out("now");
      monitor.await_tick();
      workload.signal(SIGKILL);
      // Until it is waited for, it is a zombie with all its figures.
      REQUIRE(eventually([&] {
        return contains(content_of("/proc/" + std::to_string(workload.pid()) + "/stat"), ") Z ");
      }));
      monitor.await_tick();
      used += workload.finish().cpu_seconds();
    }
    CHECK(cpu_in(monitor.stop(), program.name()) == near_seconds(used, 0.03));
  });
}

TEST_CASE("however few descriptors there are, a command gives a true figure or names the cause") {
  if (sanitized)
    return skip("UBSan needs descriptors of its own");
  on_each_backend([](const Way& way) {
    for (rlim_t most = 4; most < 52; most += most < 20 ? 1 : 4) {
      CAPTURE(most);
      const auto command = ergon_with({"run", "--backend", way.backend, "--format", "json", "--",
                                       workload_program(), "spin", "5"});
      const auto outcome = Started{
          command, way.user, [most] {
            const rlimit limit{most, most};
            ::setrlimit(RLIMIT_NOFILE, &limit);
          }}.finish();
      INFO(outcome.err);
      if (contains(outcome.err, "error while loading shared libraries"))
        continue; // Descriptors that we inherited have left none for the loader.
      REQUIRE(outcome.status <= 1);
      const auto results = json_lines(outcome.err);
      const bool measured = !results.empty() && results[0]["cpu_seconds"].is_number();
      if (measured)
        CHECK(results[0]["cpu_seconds"] >= 0.005);
      else
        CHECK(contains(outcome.err, "Too many open files"));
    }
  });
}

TEST_CASE("nothing stays attached to the kernel, however a monitor ends") {
  if (!as_root_or_skip("listing BPF programs") || !permitted({"bpf"}))
    return;
  for (const int signal : {SIGINT, SIGKILL, SIGSEGV}) {
    const Program program;
    Started monitor{ergon_with({"monitor", program.name(), "--threads"}), User::current, [] {
                      const rlimit no_core{};
                      ::setrlimit(RLIMIT_CORE, &no_core);
                    }};
    monitor.await_err("waiting for one");
    const auto programs = bpf_programs_of(monitor.pid());
    REQUIRE(programs.size() > 5);
    CHECK(std::ranges::all_of(programs, is_loaded));
    monitor.signal(signal);
    monitor.finish();
    CHECK(eventually([&] { return std::ranges::none_of(programs, is_loaded); }));
  }
}

TEST_CASE("20,000 threads are counted in full") {
  const Program program;
  Started workload{program({"crowd", "1", "20000", "90000", "90000", "say", "here", "wait",
                            "threads", "2", "100", "say", "done", "wait"})};
  if (!eventually([&] { return !workload.out().empty() || !workload.err().empty(); }) ||
      !workload.err().empty())
    return skip("this machine does not allow 20,000 threads");
  std::vector<std::unique_ptr<Watching>> monitors;
  for (const Way& way : {Way{"bpf"}, Way{"perf"}, Way{"procfs"}})
    if (permitted(way))
      monitors.push_back(std::make_unique<Watching>(way, Words{program.name(), "-i", "200ms"}));
  clockid_t clock{};
  ::clock_getcpuclockid(workload.pid(), &clock);
  const auto used = [clock] {
    timespec time{};
    ::clock_gettime(clock, &time);
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
  };
  for (const auto& monitor : monitors)
    monitor->await_tick();
  const auto since = std::chrono::system_clock::now().time_since_epoch().count();
  const double before = used();
  workload.send("x");
  workload.await_out("done");
  const double spent = used() - before;
  for (const auto& monitor : monitors) {
    double total = 0;
    for (const auto& tick : rows_of(monitor->stop().out, "tick", program.name()))
      total += tick["time_ns"] > since ? tick["cpu_seconds"].get<double>() : 0;
    CHECK(total == near(spent, 0.1));
  }
}
