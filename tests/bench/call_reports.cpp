#include <ergon/tests/bench/recordings.hpp>

#include <fmt/format.h>

namespace ergon::bench::reports {

namespace {

/// Gives the seconds that a command takes, and its peak memory in MB.
Figures cost_of(const Words& command) {
  Outcome outcome;
  const auto seconds = seconds_to([&] { outcome = must_run(command); });
  return {seconds, static_cast<double>(outcome.used.ru_maxrss) * 1024 / 1e6};
}

void report_calls(Words program, bool with_peer) {
  const Scratch folder;
  const std::string ours = folder.path() / "calls.ergon";
  const std::string theirs = folder.path() / "uftrace.data";
  const auto title = program.front() + ' ' + program.back();
  program.front() = binary_dir() / "tests/bin" / program.front();
  must_run(ergon_with(Words{"record", "-o", ours, "--calls", "--"} + program));
  const auto edge = [&](const char* which) {
    return query_number(ours, fmt::format("SELECT {} FROM call_blocks", which));
  };
  const double first_ns = edge("min(first_ns)");
  const double last_ns = edge("max(last_ns)");
  const auto search = [&](double from_ns, double to_ns, double resolution_ns) {
    return ergon_with({"query", ours,
                       fmt::format("SELECT count(*) FROM calls({:.0f}, {:.0f}, {:.0f})", from_ns,
                                   to_ns, resolution_ns)});
  };
  const double middle_ns = (first_ns + last_ns) / 2;
  std::vector commands{ergon_with({"report", ours, "--flat", "--top", "0"}),
                       ergon_with({"report", ours, "--tree"}),
                       search(middle_ns, middle_ns + 1e6, 1),
                       search(first_ns, last_ns, (last_ns - first_ns) / 1000)};
  if (with_peer) {
    must_run(Words{"uftrace", "record", "--no-libcall", "--no-event", "-d", theirs} + program);
    commands.push_back({"uftrace", "report", "-d", theirs});
  }
  const auto costs = interleaved_figures(
      commands.size(), rounds(3), [&](std::size_t which) { return cost_of(commands[which]); });
  fmt::print("{}: {:.0f} calls\n", title,
             query_number(ours, "SELECT sum(calls) FROM flat_profile"));
  report("  Flat report, with joules", "ms", costs[0][0] * 1e3,
         with_peer ? std::optional{costs[4][0] * 1e3} : std::nullopt, "uftrace report");
  report("  Its peak memory", "MB", costs[0][1]);
  report("  Tree report", "ms", costs[1][0] * 1e3);
  report("  The calls of 1 ms", "ms", costs[2][0] * 1e3);
  report("  All calls at a resolution of 1,000 points", "ms", costs[3][0] * 1e3);
}

void call_reports() {
  report_calls({"probed", "fib", "33"}, true);
  report_calls({"documents", "400"}, true);
  report_calls({"probed", "fib", "38"}, false);
  report_calls({"documents", "4000"}, false);
}

const Benchmark call_reports_benchmark{"call-reports", call_reports};

} // namespace

} // namespace ergon::bench::reports
