#pragma once

#include <ergon/tests/support/results.hpp>

#include <fmt/format.h>

namespace ergon::test {

/// Runs a shell script in a folder, with the checkout as $2 and the build as $3, and returns its
/// output. It fails the test if the script does.
inline std::string shell(const std::filesystem::path& folder, const std::string& script) {
  const auto outcome = run({"bash", "-euo", "pipefail", "-c", "cd \"$1\"\n" + script, "bash",
                            folder, source_dir(), binary_dir()});
  INFO(script, "\n", outcome.out, outcome.err);
  REQUIRE(outcome.status == 0);
  return outcome.out;
}

/// Has an `ergon` measure a command of known cost, with any further options, and returns the
/// summary.
inline Json check_main_job(const std::filesystem::path& ergon, const Words& options = {}) {
  const auto outcome = run(Words{"env", "-C", "/", ergon, "run", "--format", "json"} + options +
                           Words{"--", workload_program(), "spin", "100"});
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);
  auto summary = summary_of(outcome.err, workload_program() + " spin 100");
  CHECK(summary["cpu_seconds"] >= 0.099);
  CHECK(summary["cpu_seconds"] < 0.2);
  CHECK(summary["joules"].is_number());
  return summary;
}

/// Has an `ergon` record the scopes of a build of examples/scopes, with the probe that it finds.
inline void check_exact_calls(const std::filesystem::path& ergon,
                              const std::filesystem::path& example) {
  const Scratch folder;
  CHECK(shell(folder.path(), fmt::format(R"(
    '{0}' record -o run.ergon --calls -- '{1}' >&2
    '{0}' query run.ergon 'SELECT depth, name, count(*) AS n FROM calls GROUP BY 1, 2')",
                                         ergon.native(), example.native())) ==
        "depth,name,n\n1,round,3\n2,generate,3\n2,sort,3\n");
}

} // namespace ergon::test
