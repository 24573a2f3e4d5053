#pragma once

#include <ergon/bus/text.hpp>
#include <ergon/tests/bench/bench.hpp>

namespace ergon::bench {

inline Outcome must_run(const Words& command) {
  auto outcome = run(Words{"/usr/bin/env"} + command);
  if (outcome.status != 0)
    throw std::runtime_error{command.front() + " failed: " + outcome.err};
  return outcome;
}

inline double query_number(const std::string& file, const std::string& sql) {
  const auto csv = must_run(ergon_with({"query", file, sql})).out;
  return parse_number<double>(csv.substr(csv.find('\n'))).value();
}

/// The size of a trace to import, which ERGON_BENCH_TRACE_MB changes.
inline double trace_megabytes() {
  const char* asked = std::getenv("ERGON_BENCH_TRACE_MB");
  return parse_number<double>(asked != nullptr ? asked : "1000").value();
}

/// perf mounts tracefs where it is missing, so it gets mounts of its own.
inline Words perf_sched_record(const std::string& file) {
  return {"unshare", "--mount", "perf", "sched", "record", "-o", file};
}

} // namespace ergon::bench
