// What a meter and the learned formula add to a tick, and how fast a replay reads.

#include <ergon/tests/bench/bench.hpp>

#include <ergon/tests/support/own_cgroups.hpp>
#include <ergon/tests/support/scripted_rapl.hpp>

#include <fmt/format.h>
#include <fmt/os.h>
#include <random>
#include <utility>

namespace ergon::bench {

namespace {

double own_us_per_tick(const Words& command) {
  using namespace std::chrono_literals;
  const Started monitor{command};
  monitor.await_out("\"tick\"");
  std::this_thread::sleep_for(1s);
  const double before = cpu_seconds_of(monitor.pid());
  const double ticks = 10 * seconds_to([] { std::this_thread::sleep_for(3s); });
  return (cpu_seconds_of(monitor.pid()) - before) * 1e6 / ticks;
}

void learned_on_cgroups() {
  OwnCgroups cgroups{""};
  if (!cgroups)
    throw std::runtime_error{"this benchmark needs root and cgroup v2"};
  std::vector<std::unique_ptr<Started>> workloads;
  for (int i = 0; i < 100; ++i) {
    const auto folder = cgroups.folder(fmt::format("service-{}", i));
    workloads.push_back(std::make_unique<Started>(
        Words{workload_program(), "crowd", "1", "3", "100", "400", "say", "here", "wait"},
        User::current, [&] { move_to(folder, 0); }));
    workloads.back()->await_out("here");
  }
  const ScriptedRapl rapl;
  const auto plain = ergon_with(
      {"monitor", "--cgroup", cgroups.path(), "--by", "cgroup", "-i", "100ms", "--format", "json"});
  const auto metered = plain + Words{"--sysfs", rapl.path(), "--formula", "learned"};
  const auto costs = interleaved(
      {[&] { return own_us_per_tick(metered); }, [&] { return own_us_per_tick(plain); }}, rounds());
  fmt::print("CPU per tick, 100 cgroups: {:.0f} us with a meter and learned, {:.0f} us without, "
             "{:.2f} times\n",
             costs[0], costs[1], costs[0] / costs[1]);
}

/// Writes HWPC reports with a tick a second, as the sensor does, until the file has this size.
void write_reports(const std::string& path, int targets, int cpus, double megabytes) {
  auto file = fmt::output_file(path);
  std::minstd_rand random{1};
  std::string text;
  double written = 0;
  for (std::int64_t time_ms = 1'700'000'000'000; written < megabytes * 1e6; time_ms += 1000) {
    const auto start = [&](const std::string& target, std::string_view group) {
      text +=
          fmt::format(R"({{"timestamp":{},"sensor":"node","target":"{}","groups":{{"{}":{{"0":{{)",
                      time_ms, target, group);
    };
    double joules = 30;
    for (int target = 0; target < targets; ++target) {
      start(fmt::format("service-{}", target), "core");
      for (int cpu = 0; cpu < cpus; ++cpu) {
        const auto busy_ns = random() % (1'000'000'000U / static_cast<unsigned>(targets));
        joules += static_cast<double>(busy_ns) * 1e-8;
        text += fmt::format(
            R"({}"{}":{{"CPU_CLK_UNHALTED:THREAD_P":{},"INSTRUCTIONS_RETIRED":{},"LLC_MISSES":{},"time_enabled":{},"time_running":{}}})",
            cpu == 0 ? "" : ",", cpu, busy_ns * 3, busy_ns * (1 + random() % 5), random() % 100'000,
            busy_ns, busy_ns);
      }
      text += "}}}}\n";
    }
    start("all", "rapl");
    text += fmt::format(
        R"("0":{{"RAPL_ENERGY_PKG":{:.0f},"time_enabled":1000000000,"time_running":1000000000}})",
        joules * 0x1p32);
    text += "}}}}\n";
    file.print("{}", text);
    written += static_cast<double>(std::exchange(text, {}).size());
  }
}

void replay_rate(std::string_view title, int targets, int cpus, double megabytes) {
  const Scratch scratch;
  const auto path = (scratch.path() / "reports.jsonl").string();
  write_reports(path, targets, cpus, megabytes);
  const auto medians = interleaved_figures(2, rounds(3), [&](std::size_t which) {
    Outcome outcome;
    const double seconds = seconds_to([&] {
      outcome = run(ergon_with({"replay", path, "--format", "json", "-o", "/dev/null", "--formula",
                                which == 0 ? "learned" : "share"}));
    });
    if (outcome.status != 0)
      throw std::runtime_error{outcome.err};
    return Figures{megabytes / seconds, static_cast<double>(outcome.used.ru_maxrss) * 1024 / 1e6};
  });
  fmt::print(
      "Replay of {:.0f} MB, {}: {:.0f} MB/s with learned, {:.0f} MB/s with share, in {:.1f} MB\n",
      megabytes, title, medians[0][0], medians[1][0], medians[0][1]);
}

const Benchmark learned_cgroups{"learned-cgroups", learned_on_cgroups};
const Benchmark replay{"replay", [] {
                         replay_rate("20 targets on 16 CPUs", 20, 16, 100);
                         replay_rate("70 targets, CPUs summed", 70, 1, 100);
                         replay_rate("1 target, CPUs summed", 1, 1, 100);
                       }};
const Benchmark replay_large{"replay-large",
                             [] { replay_rate("20 targets on 16 CPUs", 20, 16, 1000); }};

} // namespace

} // namespace ergon::bench
