#include <ergon/tests/bench/recordings.hpp>

#include <algorithm>
#include <fmt/format.h>
#include <fmt/os.h>
#include <numeric>
#include <random>
#include <utility>

namespace ergon::bench {

namespace {

Trial wall_time_of(const Words& command) {
  return [command] { return seconds_to([&] { must_run(command); }); };
}

double bytes_per_switch(const std::string& file, double switches) {
  return static_cast<double>(std::filesystem::file_size(file)) / switches;
}

constexpr auto count_switches = "SELECT count(*) FROM thread_state WHERE state = 'Running'";

/// A pipe ping-pong on one CPU, of 400,000 switches. It needs root.
void summarise_ping_pong() {
  const Scratch folder;
  const std::string ours = folder.path() / "pipe.ergon";
  const std::string theirs = folder.path() / "perf.data";
  const Words ping_pong{"--",    "taskset", "-c",   "0",  "perf",
                        "bench", "sched",   "pipe", "-l", "200000"};
  must_run(ergon_with(Words{"record", "--threads", "-o", ours} + ping_pong));
  must_run(perf_sched_record(theirs) + ping_pong);
  const Words timehist{"perf", "sched", "timehist", "-s", "-i", theirs};
  const double switches = query_number(ours, count_switches);
  report("switches recorded", "k", switches / 1e3);
  report("file size for a switch with its waking", "B", bytes_per_switch(ours, switches),
         bytes_per_switch(theirs, switches), "perf sched record");
  const auto seconds = interleaved(
      {wall_time_of(ergon_with({"report", ours, "--threads"})), wall_time_of(timehist)}, rounds());
  report("summary of threads", "ms", seconds[0] * 1e3, seconds[1] * 1e3, "perf sched timehist -s");
}

/// Writes ftrace text of 1,000 threads on 8 CPUs. Each switch follows the waking of the thread that
/// comes in, and a few threads are woken far more often than the rest, so sleeps have every length.
void write_ftrace(const std::string& path, double megabytes) {
  constexpr int first_tid = 1000;
  std::array<int, 8> running{};
  std::iota(running.begin(), running.end(), first_tid);
  std::mt19937 random{1};
  auto file = fmt::output_file(path);
  std::int64_t us = 5000'000'000;
  fmt::memory_buffer line;
  const auto add_head = [&](std::size_t cpu) {
    us += static_cast<std::int64_t>(random() % 6);
    fmt::format_to(fmt::appender(line),
                   "     worker-{0}-{0}    [{1:03}] d..2. {2}.{3:06}: ", running.at(cpu), cpu,
                   us / 1'000'000, us % 1'000'000);
  };
  for (std::size_t bytes = 0; bytes < static_cast<std::size_t>(megabytes * 1e6);
       bytes += line.size()) {
    line.clear();
    const double chance = std::generate_canonical<double, 32>(random);
    const int next = first_tid + static_cast<int>(std::pow(1000, chance));
    if (std::ranges::count(running, next) > 0)
      continue;
    const auto cpu = random() % running.size();
    add_head(random() % running.size());
    fmt::format_to(fmt::appender(line),
                   "sched_waking: comm=worker-{0} pid={0} prio=120 target_cpu={1:03}\n", next, cpu);
    add_head(cpu);
    fmt::format_to(fmt::appender(line),
                   "sched_switch: prev_comm=worker-{0} prev_pid={0} prev_prio=120 prev_state=S ==> "
                   "next_comm=worker-{1} next_pid={1} next_prio=120\n",
                   std::exchange(running.at(cpu), next), next);
    file.print("{}", std::string_view{line.data(), line.size()});
  }
}

void query_a_millisecond(const std::string& file) {
  const auto end = [&](const char* which) {
    return query_number(file, fmt::format("SELECT {} FROM blocks", which));
  };
  const double first_ns = end("min(first_ns)");
  const double last_ns = end("max(last_ns)");
  std::vector<Trial> places;
  for (const double part : {0.01, 0.25, 0.5, 0.75, 0.99})
    places.push_back(wall_time_of(ergon_with(
        {"query", file,
         fmt::format("SELECT * FROM thread_state WHERE ts BETWEEN {0:.0f} AND {0:.0f} + 1000000",
                     std::lerp(first_ns, last_ns, part))})));
  const double rows = query_number(file, "SELECT count(*) FROM thread_state");
  report(fmt::format("query of 1 ms out of {:.1f} million rows, at the slowest of 5 places",
                     rows / 1e6),
         "ms", std::ranges::max(interleaved(places, 3)) * 1e3);
}

void import_ftrace() {
  const double megabytes = trace_megabytes();
  const Scratch folder;
  const std::string trace = folder.path() / "trace.txt";
  const std::string file = folder.path() / "trace.ergon";
  write_ftrace(trace, megabytes);
  Outcome imported;
  const auto import = [&] {
    return seconds_to(
        [&] { imported = must_run(ergon_with({"import", trace, "-o", file, "--force"})); });
  };
  const auto seconds = interleaved(
      {import, wall_time_of({"mawk", "{ n += NF } END { print n }", trace})}, rounds(3));
  report(fmt::format("import of {:g} MB of ftrace text", megabytes), "s", seconds[0], seconds[1],
         "mawk");
  report("its CPU time", "s", imported.cpu_seconds());
  report("its peak memory", "MB", static_cast<double>(imported.used.ru_maxrss) * 1024 / 1e6);
  report("file size for a switch with its waking", "B",
         bytes_per_switch(file, query_number(file, count_switches)));
  query_a_millisecond(file);
}

const Benchmark recording_benchmark{"recording", summarise_ping_pong};
const Benchmark import_benchmark{"import", import_ftrace};

} // namespace

} // namespace ergon::bench
