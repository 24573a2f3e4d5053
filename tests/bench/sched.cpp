#include <ergon/actors/stages/journal.hpp>
#include <ergon/bus/error.hpp>
#include <ergon/bus/text.hpp>
#include <ergon/formulas/threads/thread_tracker.hpp>
#include <ergon/sensors/traces/trace_source.hpp>
#include <ergon/tests/bench/bench.hpp>

#include <csignal>
#include <fmt/format.h>
#include <fstream>

namespace ergon::bench {

namespace {

/// On one CPU, a round trip is two switches and two wakings, and no CPU has to leave its idle
/// state.
Words ping_pong() {
  return {"taskset", "-c", "0", "perf", "bench", "sched", "pipe", "-l", "150000"};
}

double round_trip_us(const Outcome& outcome) {
  const auto text = std::string_view{outcome.out}.substr(0, outcome.out.find(" usecs/op"));
  const auto us = parse_number<double>(text.substr(text.rfind('\n') + 1));
  if (!us)
    throw Error{"the ping-pong gave no result: " + outcome.err};
  return *us;
}

double traced_round_trip_us() {
  Started shell{Words{"sh", "-c", "read go; exec \"$@\"", "sh"} + ping_pong()};
  Started ergon{ergon_with({"monitor", "--threads", "--backend", "bpf", "--pid",
                            std::to_string(shell.pid()), "--format", "json"})};
  ergon.await_out("\"tick\"");
  shell.send("\n");
  const auto us = round_trip_us(shell.finish());
  ergon.signal(SIGINT);
  if (ergon.finish().out.find("sched_events_lost") != std::string::npos)
    throw Error{"scheduler events were lost"};
  return us;
}

void sched_live() {
  const Scratch scratch;
  const Words perf{"perf", "sched", "record", "-o", scratch.path() / "perf.data", "--"};
  const auto us = interleaved({[] { return round_trip_us(run(ping_pong())); }, traced_round_trip_us,
                               [&] { return round_trip_us(run(perf + ping_pong())); }},
                              5);
  report("Round trip of a pipe ping-pong, alone", "us", us[0]);
  report("Time that --threads adds to it", "us", us[1] - us[0], us[2] - us[0], "perf sched record");
}

/// Writes a waking and a switch in turn, among 200 threads on 8 CPUs.
void write_ftrace(const std::filesystem::path& path, std::size_t bytes) {
  std::ofstream file{path};
  std::array<int, 8> on_cpu{};
  for (std::size_t step = 0, written = 0; written < bytes; ++step) {
    const auto cpu = step % 8;
    const auto next = static_cast<int>(4000 + step % 200);
    const auto prev = std::exchange(on_cpu[cpu], next);
    const auto head =
        fmt::format("{:>16}-{:<7} [{:03}] d..2. {:5}.{:06}", fmt::format("worker-{}", prev), prev,
                    cpu, 1000 + step / 100'000, step % 100'000 * 10);
    const auto lines = fmt::format(
        "{0}: sched_waking: comm=worker-{2} pid={2} prio=120 target_cpu={3:03}\n"
        "{0}: sched_switch: prev_comm=worker-{1} prev_pid={1} prev_prio=120 prev_state=S ==> "
        "next_comm=worker-{2} next_pid={2} next_prio=120\n",
        head, prev, next, cpu);
    file << lines;
    written += lines.size();
  }
}

void sched_trace() {
  const Scratch scratch;
  const auto path = scratch.path() / "trace.txt";
  write_ftrace(path, 200'000'000);
  const auto read = [&](const std::function<void(const SchedBatch&)>& take) {
    Journal journal{{}, [] {}};
    TraceSource source{{path}};
    while (const auto frame = source.next(journal))
      take(*frame->scheduling[0]);
  };
  const auto seconds = interleaved(
      {[&] { return seconds_to([&] { read([](const SchedBatch&) {}); }); },
       [&] { return seconds_to([&] { run({"mawk", "{n += NF} END {print n}", path}); }); }},
      3);
  report("Reading 200 MB of ftrace text", "s", seconds[0], seconds[1], "mawk");
  ThreadTracker tracker;
  std::vector<StateRow> rows;
  double tracking = 0;
  double events = 0;
  read([&](const SchedBatch& batch) {
    rows.clear();
    tracking += seconds_to([&] { tracker.feed(batch.events, rows); });
    events += static_cast<double>(batch.events.size());
  });
  report("Thread-state tracker", "million events/s", events / tracking / 1e6);
}

const Benchmark sched_live_benchmark{"sched-live", sched_live};
const Benchmark sched_trace_benchmark{"sched-trace", sched_trace};

} // namespace

} // namespace ergon::bench
