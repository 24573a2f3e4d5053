#include <ergon/tests/bench/recordings.hpp>

#include <fmt/format.h>

namespace ergon::bench {

namespace {

/// Interpreted code, the compiler, a library in C and the kernel, without frame pointers.
Words python_at_work(int turns) {
  return {"/usr/bin/python3", "-c",
          fmt::format(R"(
import ast, json, re, zlib
source = open(ast.__file__).read()
for turn in range({}):
    text = ast.dump(ast.parse(source))
    zlib.compress(json.dumps(sorted(re.findall(r'\w+', text))).encode()))",
                      turns)};
}

/// A way to sample a command into a file at 999 Hz, and to report the flat profile.
struct Profiler {
  Words record;
  Words report;
  std::string file;

  static Profiler ergon(const Scratch& scratch) {
    const std::string file = scratch.path() / "samples.ergon";
    return {ergon_with({"record", "--samples", "--force", "-o", file, "--"}),
            ergon_with({"report", file, "--flat"}), file};
  }

  /// Without its cache, perf copies no programs to the user's home.
  static Profiler perf(const Scratch& scratch) {
    const std::string file = scratch.path() / "perf.data";
    return {{"perf", "record", "-e", "cpu-clock", "-F", "999", "--call-graph", "dwarf",
             "--no-buildid-cache", "-o", file, "--"},
            {"perf", "report", "--stdio", "-i", file},
            file};
  }

  /// Returns the CPU seconds of the command, the recorder and the report, and the file's size.
  [[nodiscard]] Figures cost_of(const Words& command) const {
    const auto seconds = must_run(record + command).cpu_seconds() + must_run(report).cpu_seconds();
    return {seconds, static_cast<double>(std::filesystem::file_size(file))};
  }
};

void compare_costs(const std::string& name, const Words& command) {
  const Scratch scratch;
  const std::array profilers{Profiler::ergon(scratch), Profiler::perf(scratch)};
  const auto figures = interleaved_figures(3, rounds(), [&](std::size_t which) {
    return which < profilers.size() ? profilers.at(which).cost_of(command)
                                    : Figures{must_run(command).cpu_seconds()};
  });
  const auto& ours = figures[0];
  const auto& peers = figures[1];
  const auto alone = figures[2][0];
  if (query_number(profilers[0].file,
                   "SELECT total(value) FROM stats WHERE name = 'samples_lost'") > 0)
    throw std::runtime_error{"samples were lost"};
  report(name + ": CPU alone", "s", alone);
  report(name + ": CPU with recorder and report", "s", ours[0], peers[0], "perf");
  report(name + ": CPU that they add", "s", ours[0] - alone, peers[0] - alone, "perf");
  report(name + ": file for each CPU-second", "kB", ours[1] / alone / 1e3, peers[1] / alone / 1e3,
         "perf");
}

void samples_cost() {
  compare_costs("python3", python_at_work(30));
  compare_costs("xz in two threads",
                {"xz", "-T2", "-2", "--block-size=256K", "-kc", "/usr/bin/python3.11"});
  compare_costs("fib(33), 100 times", {binary_dir() / "tests/bin/sampled", "fib", "100"});
}

void samples_cost_large() {
  compare_costs("python3, ten times as long", python_at_work(300));
}

double percent_from_entry(const std::string& recording) {
  return query_number(recording, "SELECT 100 * avg(stack GLOB '_start;*') FROM samples");
}

void samples_reach() {
  const Scratch scratch;
  const auto ergon = Profiler::ergon(scratch);
  const auto perf = Profiler::perf(scratch);
  const std::string imported = scratch.path() / "perf.ergon";
  const auto percent = interleaved(
      {[&] {
         must_run(ergon.record + python_at_work(30));
         return percent_from_entry(ergon.file);
       },
       [&] {
         must_run(perf.record + python_at_work(30));
         must_run(Words{"sh", "-c", R"(perf script --no-inline --max-stack 8192 -i "$0" | "$@")",
                        perf.file} +
                  ergon_with({"import", "-", "--force", "-o", imported}));
         return percent_from_entry(imported);
       }},
      rounds());
  report("Stacks of python3 that reach its entry point", "%", percent[0], percent[1], "perf");
}

const Benchmark samples_benchmark{"samples", samples_cost};
const Benchmark samples_large_benchmark{"samples-large", samples_cost_large};
const Benchmark samples_reach_benchmark{"samples-reach", samples_reach};

} // namespace

} // namespace ergon::bench
