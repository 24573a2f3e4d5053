#include <ergon/actors/commands/run_log.hpp>

#include <ergon/actors/commands/gate.hpp>
#include <ergon/bus/error.hpp>

#include <algorithm>
#include <doctest/doctest.h>
#include <random>

namespace ergon::test {

namespace {

struct RunCost {
  double seconds = 1;
  Figure joules{10, Mark::estimated};
  std::optional<double> machine_joules;
  double faults = 100;
  double ipc = 2;
};

Summary summary_costing(const RunCost& cost) {
  static const auto rows = make_rows({{Kind::command, "command"}});
  Summary summary;
  auto& totals = summary.totals;
  totals.set_rows(rows);
  totals.tick.interval_ns = 1'000'000'000;
  const auto add = [&](Column column, Figure figure) {
    totals.add(make_column(std::move(column)))[first_target_row] = figure;
  };
  add({Section::field, "wall_seconds", "s"}, {cost.seconds});
  add({Section::counter, "page-faults"}, {cost.faults});
  add({Section::field, "joules", "J"}, cost.joules);
  add({Section::value, "ipc"}, {cost.ipc});
  if (cost.machine_joules)
    add({Section::field, "machine_joules", "J"}, {*cost.machine_joules, Mark::measured});
  return summary;
}

ExperimentResults results_of(const std::vector<std::vector<RunCost>>& costs,
                             const Conditions& each = {.seconds = 1}) {
  std::vector<CommandVariant> commands{{"a"}, {"b"}, {"c"}, {"d"}};
  commands.resize(costs.size());
  RunLog log{{.runs = costs[0].size()}, commands};
  for (std::size_t command = 0; command < costs.size(); ++command)
    for (const auto& cost : costs[command])
      log.add(command, summary_costing(cost), 0, each);
  return log.results();
}

const MeasureResult& result_in(const ExperimentResults& results, std::size_t place,
                               std::string_view measure) {
  return results.commands.at(place).measures.at(results.find(measure).value());
}

bool any_has(const std::vector<std::string>& lines, std::string_view part) {
  return std::ranges::any_of(lines, [&](auto& line) { return line.find(part) != line.npos; });
}

} // namespace

TEST_CASE("with a meter, the machine's energy ranks commands even against their speed") {
  const Figure share{5, Mark::attributed};
  const auto results = results_of({{{1, share, 60}, {1, share, 61}, {1, share, 59}},
                                   {{2, share, 30}, {2, share, 31}, {2, share, 29}}});
  CHECK(results.measures[results.ranked_by].name == "machine_joules");
  CHECK(results.commands[0].name == "b");
  CHECK(result_in(results, 1, "machine_joules").ratio == 2);
  CHECK(result_in(results, 1, "machine_joules").verdict == "higher");
  CHECK(result_in(results, 1, "wall_seconds").verdict == "lower");
  CHECK(result_in(results, 1, "joules").ratio == 1);
  CHECK(result_in(results, 1, "values.ipc").verdict == "unclear");
  CHECK(results.warnings.empty());
  CHECK(results.notes.empty());
}

TEST_CASE("without a meter, wall time ranks, and estimated energy has a mean but no ratio") {
  const auto results = results_of({{{2}, {2.1}}, {{1}, {1.1}}});
  CHECK(results.measures[results.ranked_by].name == "wall_seconds");
  CHECK(results.commands[0].name == "b");
  CHECK(result_in(results, 1, "joules").mean.value == 10);
  CHECK(std::isnan(result_in(results, 1, "joules").ratio));
  CHECK(std::isnan(result_in(results, 1, "watts").ratio));
  CHECK(any_has(results.notes, "give --meter"));
}

TEST_CASE("the other measures do not hide a clear difference in the one that ranks") {
  const Figure share{5, Mark::attributed};
  const auto results =
      results_of({{{1, share, 2.58}, {1, share, 2.72}}, {{1, share, 8.05}, {1, share, 8.06}}});
  CHECK(result_in(results, 1, "machine_joules").verdict == "higher");
}

TEST_CASE("a command compared with itself is rarely called different in any of its measures") {
  constexpr int experiments = 400;
  std::mt19937 random{1};
  std::lognormal_distribution noise{0.0, 0.2};
  for (const auto& [copies, runs] : {std::pair{2U, 3U}, {2U, 10U}, {4U, 5U}}) {
    int false_alarms = 0;
    for (int experiment = 0; experiment < experiments; ++experiment) {
      std::vector costs(copies, std::vector<RunCost>(runs));
      for (auto& command : costs)
        for (auto& cost : command)
          cost = {noise(random),
                  {noise(random), Mark::attributed},
                  noise(random),
                  std::round(5 * noise(random)),
                  noise(random)};
      false_alarms += std::ranges::any_of(results_of(costs).commands, [](const auto& command) {
        return std::ranges::any_of(command.measures, [](const MeasureResult& result) {
          return result.verdict == "higher" || result.verdict == "lower";
        });
      });
    }
    INFO(copies, " copies, ", runs, " runs: ", false_alarms);
    CHECK(false_alarms <= experiments / 20);
  }
}

TEST_CASE("outliers, gaps and poor conditions each get a warning") {
  const std::vector<RunCost> runs{{3}, {1}, {1.01}, {0.99}, {.faults = NAN}};
  const auto warnings = results_of({runs}, {1, 0.5, true, "battery", true}).warnings;
  CHECK(warnings.size() == 5);
  CHECK(any_has(warnings, "'a' has outliers in wall time (1 of 5 runs, all kept); its first run"));
  CHECK(any_has(warnings, "'a' has no page-faults in 1 of 5 runs"));
  CHECK(any_has(warnings, "throttled CPU in 5 of 5 runs"));
  CHECK(any_has(warnings, "background load kept 0.5 CPUs busy"));
  CHECK(any_has(warnings, "power supply changed"));
}

TEST_CASE("a gate passes only a mean that is known in full and not above its limit") {
  const auto results = results_of({{{1, {10, Mark::partial}, {}, 100}, {3, {10}, {}, NAN}}});
  const auto objects = [&](const char* gate, const char* cause) {
    CHECK(any_has(Gate{gate}.objections(results), cause));
  };
  CHECK(Gate{"wall_seconds=2"}.objections(results).empty());
  CHECK(Gate{" ipc = 2 "}.objections(results).empty());
  objects("wall_seconds=1.9", "wall_seconds of 'a' is 2, above the limit of 1.9");
  objects("values.ipc=1", "above");
  objects("page-faults=1000", "unknown");
  objects("joules=50", "lower bound");
  CHECK_THROWS_AS(std::ignore = Gate{"jules=1"}.objections(results), UsageError);
  for (const auto* malformed : {"joules", "=5", "joules=", "joules=5J", "joules=nan"})
    CHECK_THROWS_AS(Gate{malformed}, UsageError);
}

TEST_CASE("a command's text stays text in each format") {
  RunLog log{{.runs = 1}, std::array{CommandVariant{"=a|<b>*\"\x1b\n", "", "", {{"n", "@1"}}}}};
  log.add(0, summary_costing({}));
  const auto shows = [results = log.results()](const char* format, const char* text) {
    CHECK(any_has({render_experiment(results, format)}, text));
  };
  shows("table", "\n=a|<b>*\"\\x1b\\x0a\n");
  shows("markdown", R"(| =a\|&lt;b\>\*"\\x1b\\x0a | wall time | 1.000 s | - |)");
  shows("csv", "\n1,\"'=a|<b>*\"\"\\x1b\n\",'@1,wall_seconds,s,1,1,,,,1,1,1,0,");
  shows("json", R"("target":"=a|\u003cb>*\"\u001b\u000a")");
}

} // namespace ergon::test
