// What being monitored costs the programs on the machine, and what starting up costs.

#include <ergon/tests/bench/bench.hpp>

#include <ergon/bus/text.hpp>

#include <fmt/format.h>

namespace ergon::bench {

namespace {

constexpr auto switch_events = "context-switches,cpu-migrations,page-faults";

/// Runs a command that ends in `perf bench sched pipe`, and returns its microseconds a round trip.
double round_trip_us(const Words& command) {
  const auto outcome = run(command);
  const auto end = outcome.out.find(" usecs/op");
  if (end == std::string::npos)
    throw std::runtime_error{"perf bench failed: " + outcome.err};
  const auto start = outcome.out.rfind('\n', end);
  return parse_number<double>(outcome.out.substr(start, end - start)).value();
}

double beside(const Words& monitor, const Words& command) {
  Started started{monitor};
  if (!eventually(
          [&] { return (started.out() + started.err()).find("page-faults") != std::string::npos; }))
    throw std::runtime_error{"the monitor gave no results: " + started.err()};
  return round_trip_us(command);
}

void report_slowdown(const std::string& title, double alone, double ours, double peer) {
  fmt::print("{:<50} {:.2f} us alone, Ergon {:+.1f}%, perf stat {:+.1f}%\n", title, alone,
             (ours / alone - 1) * 100, (peer / alone - 1) * 100);
}

Words under_ergon() {
  return ergon_with({"run", "-e", switch_events, "-i", "100ms", "--format", "json", "--"});
}

Words under_perf() {
  return {"perf", "stat", "-e", switch_events, "-I", "100", "--"};
}

void pipe_on_one_cpu() {
  const Words pipe{"taskset", "-c", "0", "perf", "bench", "sched", "pipe", "-l", "100000"};
  const Started sleeper{{workload_program(), "wait"}};
  const auto pid = std::to_string(sleeper.pid());
  const auto times = interleaved(
      {[&] { return round_trip_us(pipe); }, [&] { return round_trip_us(under_ergon() + pipe); },
       [&] { return round_trip_us(under_perf() + pipe); },
       [&] {
         return beside(ergon_with({"monitor", "-p", pid, "-e", switch_events, "-i", "100ms",
                                   "--format", "json"}),
                       pipe);
       },
       [&] { return beside({"perf", "stat", "-e", switch_events, "-I", "100", "-p", pid}, pipe); }},
      rounds(21));
  report_slowdown("Pipe round trip on one CPU, as the target", times[0], times[1], times[2]);
  report_slowdown("The same, as a bystander", times[0], times[3], times[4]);
}

// perf bench cannot pin its two ends apart, so this is the same ping-pong with each end pinned.
void pipe_across_cpus() {
  const Words pipe{workload_program(), "ping-pong", "10000"};
  const auto times = interleaved({[&] { return round_trip_us(pipe); },
                                  [&] { return round_trip_us(under_ergon() + pipe); },
                                  [&] { return round_trip_us(under_perf() + pipe); }},
                                 rounds(21));
  report_slowdown("Pipe round trip across two CPUs", times[0], times[1], times[2]);
}

void start_up() {
  const auto time_ms = [](const Words& command, User user) {
    return [=] { return seconds_to([&] { run(command, user); }) * 1e3; };
  };
  const auto ours = ergon_with({"run", "--", "true"});
  const Words peer{"perf", "stat", "true"};
  const auto times = interleaved({time_ms(ours, User::current), time_ms(peer, User::current),
                                  time_ms(ours, User::ordinary), time_ms(peer, User::ordinary)},
                                 rounds(21));
  report("ergon run -- true", "ms", times[0], times[1], "perf stat");
  report("The same, as an ordinary user", "ms", times[2], times[3], "perf stat");
}

const Benchmark one_cpu{"pipe-one-cpu", pipe_on_one_cpu};
const Benchmark two_cpus{"pipe-two-cpus", pipe_across_cpus};
const Benchmark starting{"start-up", start_up};

} // namespace

} // namespace ergon::bench
