#include "bench.hpp"

namespace ergon::bench {

namespace {

Trial milliseconds_of(const Words& command) {
  return [command] { return 1e3 * seconds_to([&] { run(command); }); };
}

void time_repeated_runs() {
  const auto ours = [](const std::string& backend) {
    return milliseconds_of(
        ergon_with({"run", "-r", "100", "--idle", "0", "--backend", backend, "--", "true"}));
  };
  const std::vector<std::pair<std::string, Words>> peers{
      {"perf stat", {"perf", "stat", "-r", "100", "--", "true"}},
      {"hyperfine", {"hyperfine", "-N", "-r", "100", "true"}}};
  for (const auto& [name, peer] : peers) {
    if (run({peer[0], "--version"}).status != 0)
      continue;
    const auto times = interleaved({milliseconds_of(peer), ours("auto"), ours("procfs")}, rounds());
    report("100 runs of true", "ms", times[1], times[0], name);
    report("100 runs of true, procfs", "ms", times[2], times[0], name);
  }
}

const Benchmark repeated_runs{"experiments", time_repeated_runs};

} // namespace

} // namespace ergon::bench
