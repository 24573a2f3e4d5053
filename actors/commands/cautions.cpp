#include <ergon/actors/commands/cautions.hpp>

#include <ergon/bus/text.hpp>
#include <ergon/reporters/table.hpp>

#include <algorithm>
#include <fmt/format.h>

namespace ergon {

namespace {

void warn_of_outliers(ExperimentResults& results, const CommandResults& command) {
  for (const auto measure : {std::optional{results.ranked_by}, results.find("wall_seconds")}) {
    if (!measure || command.measures[*measure].outliers == 0)
      continue;
    const auto& result = command.measures[*measure];
    const bool cold = command.runs[0].figures[*measure].value == result.max &&
                      result.max - result.median > result.median - result.min &&
                      results.setup.warmup_runs == 0;
    results.warnings.push_back(fmt::format(
        "'{}' has outliers in {} ({} of {} runs, all kept); {}", printable(command.name),
        title_of(results.measures[*measure]), result.outliers, result.runs,
        cold ? "its first run cost most, so try --warmup" : "something may have disturbed it"));
    return;
  }
}

void warn_of_runs(ExperimentResults& results, const CommandResults& command) {
  const auto warn = [&](std::string_view what, auto times) {
    if (times > 0)
      results.warnings.push_back(fmt::format("'{}' {} in {} of {} runs", printable(command.name),
                                             what, times, command.runs.size()));
  };
  warn("failed", std::ranges::count_if(command.runs, &RunFigures::status));
  warn("ran on a throttled CPU", std::ranges::count_if(command.runs, &RunFigures::throttled));
  for (std::size_t i = 0; i < results.measures.size(); ++i)
    if (command.measures[i].runs > 0 && results.measures[i].shown != Shown::watts)
      warn("has no " + title_of(results.measures[i]),
           command.runs.size() - command.measures[i].runs);
}

void warn_of_conditions(ExperimentResults& results, const Conditions& conditions) {
  // /proc/stat counts in steps, which a short experiment must not take for load.
  constexpr double doubt_seconds = 0.05;
  const double tolerated_cpus =
      std::max(0.1, 0.02 * static_cast<double>(results.setup.hardware_threads));
  results.background_cpus = std::max(conditions.background_cpu_seconds / conditions.seconds, 0.0);
  if (conditions.background_cpu_seconds > doubt_seconds + tolerated_cpus * conditions.seconds)
    results.warnings.push_back(fmt::format(
        "background load kept {:.1f} CPUs busy; it adds to wall time and to the machine's energy",
        results.background_cpus));
  if (conditions.supply_changed)
    results.warnings.emplace_back("the power supply changed between mains and battery meanwhile, "
                                  "which can change the CPU's speed and power");
}

void note_anomalies(ExperimentResults& results) {
  for (std::size_t i = 0; i < anomaly_table.size(); ++i) {
    std::uint64_t times = 0;
    for (const auto& command : results.commands)
      times += command.anomalies[i];
    if (times > 0)
      results.notes.push_back(
          fmt::format("{} {}: {}", anomaly_table[i].name, times, anomaly_table[i].description));
  }
}

void note_meters(ExperimentResults& results) {
  constexpr double rough_seconds = 0.1;
  const bool metered = results.measures[results.ranked_by].is_energy();
  const auto wall = results.find("wall_seconds");
  const auto brief = [&](const CommandResults& command) {
    return command.measures[*wall].mean.value < rough_seconds;
  };
  if (metered && wall && std::ranges::any_of(results.commands, brief))
    results.warnings.emplace_back("runs under 0.1 s are too short for a good energy reading; "
                                  "give the command more work");
  if (!metered && results.commands.size() > 1)
    results.notes.emplace_back("without a meter there is no energy ratio, which would only repeat "
                               "CPU time; give --meter, or see `ergon doctor` for RAPL");
}

void note_withheld_verdicts(ExperimentResults& results) {
  const auto withheld = [](const MeasureResult& result) {
    return result.verdict == "unclear" && (result.ratio_low > 1 || result.ratio_high < 1);
  };
  if (std::ranges::any_of(results.commands, [&](const CommandResults& command) {
        return std::ranges::any_of(command.measures, withheld);
      }))
    results.notes.emplace_back("some intervals exclude 1 but get no verdict, since among "
                               "this many ratios some do so by chance; more runs would tell");
}

} // namespace

void add_cautions(ExperimentResults& results, const Conditions& conditions) {
  if (!results.complete)
    results.warnings.emplace_back("the experiment ended early, and these are the runs finished");
  for (const auto& command : results.commands) {
    warn_of_runs(results, command);
    warn_of_outliers(results, command);
  }
  warn_of_conditions(results, conditions);
  note_meters(results);
  note_withheld_verdicts(results);
  note_anomalies(results);
}

} // namespace ergon
