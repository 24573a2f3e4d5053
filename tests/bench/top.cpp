// What a refresh of `ergon top` costs beside one of procps's top, each in a terminal of its own.

#include <ergon/tests/bench/bench.hpp>

#include <ergon/tests/support/tmux.hpp>

#include <fmt/format.h>
#include <list>
#include <thread>

namespace ergon::bench {

namespace {

void compare_tops(const std::string& title, int processes, User user) {
  std::optional<Started> crowd;
  if (processes > 0)
    crowd
        .emplace(Words{workload_program(), "crowd", std::to_string(processes), "10", "2000", "4000",
                       "say", "ready", "wait"},
                 user)
        .await_out("ready");
  // They run at the same time, so all see the same machine.
  std::list<Tmux> terminals;
  std::vector<int> pids;
  for (const auto& command :
       {Words{"top", "-d", "1"}, ergon_with({"top"}), ergon_with({"top", "--by", "process"})}) {
    const auto& terminal = terminals.emplace_back(command, 120, 40, user);
    terminal.await(command[0] == "top" ? "COMMAND" : " ergon ");
    pids.push_back(std::stoi(terminal.fact("#{pane_pid}")));
  }
  std::this_thread::sleep_for(std::chrono::milliseconds{1500});
  const auto costs = interleaved_figures(1, rounds(), [&](std::size_t) {
    constexpr int refreshes = 3;
    Figures spent(pids.size());
    std::ranges::transform(pids, spent.begin(), cpu_seconds_of);
    std::this_thread::sleep_for(std::chrono::seconds{refreshes});
    for (std::size_t i = 0; i < pids.size(); ++i)
      spent[i] = (cpu_seconds_of(pids[i]) - spent[i]) * 1e6 / refreshes;
    return spent;
  })[0];
  report("CPU per refresh of applications, " + title, "us", costs[1], costs[0], "top");
  report("CPU per refresh of processes, " + title, "us", costs[2], costs[0], "top");
  fmt::print("  resident memory: {:.1f} MB\n", megabytes_of(pids[1], "VmRSS"));
}

const Benchmark top_quiet{"top-quiet", [] { compare_tops("quiet", 0, User::current); }};
const Benchmark top_2000{"top-2000", [] { compare_tops("2,000 threads", 200, User::current); }};
const Benchmark top_quiet_user{"top-quiet-user",
                               [] { compare_tops("quiet, ordinary user", 0, User::ordinary); }};
const Benchmark top_2000_user{
    "top-2000-user", [] { compare_tops("2,000 threads, ordinary user", 200, User::ordinary); }};

} // namespace

} // namespace ergon::bench
