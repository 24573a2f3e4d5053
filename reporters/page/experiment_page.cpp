#include <ergon/reporters/page/page.hpp>

#include <ergon/reporters/experiments/renderers.hpp>
#include <ergon/reporters/page/page_text.hpp>
#include <ergon/reporters/page/parts.hpp>

#include <algorithm>

namespace ergon::page {

namespace {

constexpr std::size_t most_plotted_commands = 200;
constexpr std::size_t most_dots_in_plot = 5000;

/// Returns the runs in which a measure was known, by its value. If there are more than `most`, it
/// takes evenly spaced ones, with the least and the greatest.
std::vector<const RunFigures*> dots_of(const CommandResults& command, std::size_t measure,
                                       std::size_t most) {
  std::vector<const RunFigures*> runs;
  for (const auto& run : command.runs)
    if (run.figures.at(measure).known())
      runs.push_back(&run);
  std::ranges::sort(runs, {}, [=](const auto* run) { return run->figures[measure].value; });
  if (runs.size() <= most)
    return runs;
  for (std::size_t dot = 0; dot < most; ++dot)
    runs[dot] = runs[dot * (runs.size() - 1) / (most - 1)];
  runs.resize(most);
  return runs;
}

std::string distribution_of(const CommandResults& command, std::size_t measure,
                            std::span<const std::string> cells, std::size_t most_dots) {
  std::vector<std::string> values, orders;
  for (const auto* run : dots_of(command, measure, most_dots)) {
    values.push_back(number_of(run->figures[measure].value, 9));
    orders.push_back(count_of(run->order));
  }
  const auto& result = command.measures[measure];
  return object_of({{"cells", texts_of(cells)},
                    {"runs", count_of(result.runs)},
                    {"mean", number_of(result.mean.value)},
                    {"low", number_of(result.low)},
                    {"high", number_of(result.high)},
                    {"median", number_of(result.median)},
                    {"values", array_of(values)},
                    {"orders", array_of(orders)}});
}

} // namespace

std::string of_experiment(const ExperimentResults& results) {
  const auto words = experiment_in_words(results);
  const auto plotted = std::min(most_plotted_commands, results.commands.size());
  std::vector<std::string> measures;
  for (std::size_t measure = 0; measure < results.measures.size(); ++measure) {
    const auto& field = results.measures[measure];
    const auto known = [=](const auto& command) { return command.measures[measure].runs > 0; };
    if (std::ranges::none_of(results.commands, known))
      continue;
    std::vector<std::string> commands;
    commands.reserve(plotted);
    for (std::size_t place = 0; place < plotted; ++place)
      commands.push_back(distribution_of(results.commands[place], measure,
                                         words.cells[place][measure], most_dots_in_plot / plotted));
    measures.insert(
        measure == results.ranked_by ? measures.begin() : measures.end(),
        object_of({{"unit", text_of(field.shown == Shown::watts ? "W" : field.column->unit)},
                   {"commands", array_of(commands)}}));
  }
  return page_around(object_of({{"facts", texts_of(words.setup)},
                                {"findings", texts_of(words.closing)},
                                {"header", texts_of(words.header)},
                                {"count", count_of(results.commands.size())},
                                {"commands", texts_of(std::span{words.commands}.first(plotted))},
                                {"measures", array_of(measures)}}));
}

} // namespace ergon::page
