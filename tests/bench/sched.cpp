#include <ergon/bus/error.hpp>
#include <ergon/tests/bench/recordings.hpp>

#include <csignal>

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
  const auto perf = perf_sched_record(scratch.path() / "perf.data") + Words{"--"};
  const auto us = interleaved({[] { return round_trip_us(run(ping_pong())); }, traced_round_trip_us,
                               [&] { return round_trip_us(run(perf + ping_pong())); }},
                              rounds());
  report("Round trip of a pipe ping-pong, alone", "us", us[0]);
  report("Time that --threads adds to it", "us", us[1] - us[0], us[2] - us[0], "perf sched record");
}

const Benchmark sched_live_benchmark{"sched-live", sched_live};

} // namespace

} // namespace ergon::bench
