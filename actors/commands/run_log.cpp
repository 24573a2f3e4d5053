#include <ergon/actors/commands/run_log.hpp>

#include <ergon/actors/commands/cautions.hpp>
#include <ergon/formulas/statistics/intervals.hpp>

#include <algorithm>

namespace ergon {

namespace {

Samples samples_of(const CommandResults& command, std::size_t measure) {
  std::vector<double> values;
  values.reserve(command.runs.size());
  for (const auto& run : command.runs)
    values.push_back(run.figures[measure].value);
  return Samples{std::move(values)};
}

MeasureResult result_over_runs(const CommandResults& command, std::size_t measure, bool has_sign) {
  const auto samples = samples_of(command, measure);
  const auto mean = samples.mean();
  MeasureResult result{.runs = samples.size(),
                       .mean = {mean.value},
                       .low = has_sign ? mean.low : std::max(mean.low, 0.0),
                       .high = mean.high,
                       .deviation = samples.deviation(),
                       .median = samples.quantile(0.5),
                       .min = samples.quantile(0),
                       .max = samples.quantile(1)};
  for (const auto& run : command.runs) {
    result.mean.marks |= run.figures[measure].marks;
    result.outliers += samples.is_outlier(run.figures[measure].value) ? 1 : 0;
  }
  return result;
}

/// A wider meter ranks only where the package has none, and wall time where there is no meter.
std::size_t ranking_measure(const ExperimentResults& results) {
  for (const auto* path : {"machine_joules", "machine_psys_joules", "machine_wall_joules",
                           "machine_battery_joules", "wall_seconds"})
    if (const auto measure = results.find(path))
      if (std::ranges::all_of(results.commands, [&](const CommandResults& command) {
            return command.measures[*measure].mean.known();
          }))
        return *measure;
  return 0;
}

/// A ratio of estimated energies would only repeat that of the CPU times.
bool has_ratio(const Field& measure, const MeasureResult& result) {
  return !result.mean.has(Mark::estimated) || measure.shown == Shown::count ||
         measure.path() == columns::cpu_seconds;
}

void add_ratios(ExperimentResults& results) {
  const auto& best = results.commands.front();
  std::vector<std::tuple<MeasureResult*, MeanRatio, bool>> ratios;
  for (std::size_t i = 0; i < results.measures.size(); ++i) {
    const auto& measure = results.measures[i];
    const auto reference = samples_of(best, i);
    for (auto& command : std::span{results.commands}.subspan(1))
      if (has_ratio(measure, command.measures[i]) && has_ratio(measure, best.measures[i]))
        ratios.emplace_back(&command.measures[i],
                            ratio_of_means(samples_of(command, i), reference,
                                           measure.shown == Shown::count ? 1 : 0),
                            i == results.ranked_by);
  }
  // The reference was picked by its results, so every pair of commands has in effect been compared.
  // The ranking measure gets half the allowance for false alarms, and the others share the rest.
  const auto count = results.commands.size();
  for (const auto& [result, found, ranks] : ratios) {
    const auto comparisons = (ranks ? count - 1 : ratios.size() - (count - 1)) * count;
    result->ratio = found.ratio.value;
    result->ratio_low = found.ratio.low;
    result->ratio_high = found.ratio.high;
    if (found.differs(comparisons))
      result->verdict = result->ratio > 1 ? "higher" : "lower";
    else if (!std::isnan(found.p_value))
      result->verdict = "unclear";
  }
}

/// Puts each run's figures, which are by serial, in the order of the measures.
void arrange_figures(CommandResults& command, const std::vector<Field>& measures) {
  for (auto& run : command.runs) {
    const auto by_serial = std::exchange(run.figures, {});
    for (const auto& measure : measures)
      run.figures.push_back(measure.serial < by_serial.size() ? by_serial[measure.serial]
                                                              : Figure{});
  }
}

} // namespace

RunLog::RunLog(ExperimentSetup setup, std::span<const CommandVariant> commands)
    : setup_{std::move(setup)} {
  for (const auto& command : commands)
    commands_.push_back({command.name, command.text, command.preparation, command.parameters});
}

void RunLog::add(std::size_t command, const Summary& summary, int status,
                 const Conditions& conditions) {
  const auto& totals = summary.totals;
  layout_.update(totals, false);
  // A command that is split into rows has no row of its own.
  const auto& rows = totals.rows();
  const bool whole = rows.size() > first_target_row && rows[first_target_row].kind == Kind::command;
  RunFigures run{++runs_, status, totals.tick.time_ns, totals.tick.interval_ns,
                 conditions.throttled};
  run.figures.resize(layout_.fields().size());
  for (const auto& field : layout_.fields())
    run.figures[field.serial] = layout_.figure(field, whole ? first_target_row : targets_row);
  auto& results = commands_.at(command);
  results.runs.push_back(std::move(run));
  std::ranges::transform(results.anomalies, summary.anomalies, results.anomalies.begin(),
                         std::plus{});
  conditions_.seconds += conditions.seconds;
  conditions_.background_cpu_seconds += conditions.background_cpu_seconds;
  conditions_.supply_changed = conditions_.supply_changed || conditions.supply_changed;
}

ExperimentResults RunLog::results() const {
  ExperimentResults results{setup_, runs_ == setup_.runs * commands_.size()};
  for (auto field : layout_.fields()) {
    field.figures = nullptr;
    if (field.column->whole() && field.shown != Shown::power_source && field.name != "model_watts")
      results.measures.push_back(std::move(field));
  }
  std::ranges::stable_partition(results.measures,
                                [](const Field& field) { return field.path() == "wall_seconds"; });
  std::ranges::copy_if(commands_, std::back_inserter(results.commands),
                       [](const CommandResults& command) { return !command.runs.empty(); });
  for (auto& command : results.commands) {
    arrange_figures(command, results.measures);
    for (std::size_t i = 0; i < results.measures.size(); ++i)
      command.measures.push_back(
          result_over_runs(command, i, results.measures[i].column->section == Section::value));
  }
  results.ranked_by = ranking_measure(results);
  std::ranges::stable_sort(results.commands, {}, [&](const CommandResults& command) {
    return command.measures.at(results.ranked_by).mean.value;
  });
  add_ratios(results);
  add_cautions(results, conditions_);
  return results;
}

} // namespace ergon
