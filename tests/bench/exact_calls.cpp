#include <ergon/tests/bench/recordings.hpp>

#include <fmt/format.h>

namespace ergon::bench::exact {

namespace {

/// The programs time their own work, and print that on their second line.
double work_ns(const Outcome& outcome) {
  std::string_view text = outcome.out;
  take_until(text, '\n');
  return parse_number<double>(take_word(text)).value();
}

double bytes_beneath(const std::filesystem::path& folder) {
  std::uintmax_t bytes = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator{folder})
    bytes += entry.is_regular_file() ? entry.file_size() : 0;
  return static_cast<double>(bytes);
}

enum CallFigure { work, elapsed, cpu, size, memory, calls_kept, corrected };

/// Runs a program that has `threads` threads at work at once.
void compare_with_uftrace(const std::string& title, const Words& program, double threads) {
  const auto trial = [&](std::size_t which) {
    const Scratch folder;
    const std::string file = folder.path() / "calls";
    const std::vector<Words> recorders{
        {},
        ergon_with({"record", "-o", file, "--calls", "--"}),
        {"uftrace", "record", "--no-libcall", "--no-event", "-d", file}};
    Outcome outcome;
    const auto seconds = seconds_to([&] { outcome = must_run(recorders[which] + program); });
    Figures figures{work_ns(outcome) * threads,
                    seconds,
                    outcome.cpu_seconds(),
                    bytes_beneath(folder.path()),
                    static_cast<double>(outcome.used.ru_maxrss) * 1024 / 1e6,
                    0,
                    0};
    if (which != 1)
      return figures;
    if (query_number(file, "SELECT total(value) FROM stats WHERE name GLOB 'call*'") != 0)
      throw std::runtime_error{"calls were lost or repaired"};
    const std::string own = " FROM flat_profile WHERE module IS NOT NULL";
    figures[calls_kept] = query_number(file, "SELECT sum(calls)" + own);
    figures[corrected] = query_number(file, "SELECT sum(self_cpu_ns)" + own);
    return figures;
  };
  const auto medians = interleaved_figures(3, rounds(), trial);
  const auto& alone = medians[0];
  const double calls = medians[1][calls_kept];
  const auto row = [&](std::string_view measure, std::string_view unit, CallFigure figure,
                       double scale) {
    report(measure, unit, (medians[1][figure] - alone[figure]) * scale / calls,
           (medians[2][figure] - alone[figure]) * scale / calls, "uftrace");
  };
  fmt::print("{}: {:.0f} calls\n", title, calls);
  report("  Time of a call, unrecorded", "ns", alone[work] / calls);
  report("  Its CPU time in the profile, less the probe's cost", "ns",
         medians[1][corrected] / calls);
  row("  Time added to a call", "ns", work, 1);
  row("  The same, until the file is written", "ns", elapsed, 1e9 * threads);
  row("  CPU time added to a call, with the recorder's", "ns", cpu, 1e9);
  row("  File size for a call", "B", size, 1);
  report("  Peak resident memory", "MB", medians[1][memory], medians[2][memory], "uftrace");
}

std::string probed_program(const std::string& name) {
  return binary_dir() / "tests/bin" / name;
}

void exact_calls() {
  compare_with_uftrace("fib(33)", {probed_program("probed"), "fib", "33"}, 1);
  compare_with_uftrace("JSON documents in two threads", {probed_program("documents"), "400"}, 2);
}

/// uftrace writes 4 GB here.
void many_exact_calls() {
  compare_with_uftrace("fib(38)", {probed_program("probed"), "fib", "38"}, 1);
}

const Benchmark exact_calls_benchmark{"exact-calls", exact_calls};
const Benchmark many_exact_calls_benchmark{"exact-calls-many", many_exact_calls};

} // namespace

} // namespace ergon::bench::exact
