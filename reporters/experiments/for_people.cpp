#include <ergon/bus/text.hpp>
#include <ergon/reporters/experiments/renderers.hpp>
#include <ergon/reporters/readable.hpp>
#include <ergon/reporters/table.hpp>

#include <algorithm>
#include <fmt/format.h>

namespace ergon {

namespace {

using GridRow = std::vector<std::string>;

std::string counted(std::size_t count, std::string_view thing) {
  return fmt::format("{} {}{}", count, thing, count == 1 ? "" : "s");
}

std::string or_unknown(const std::string& text) {
  return text.empty() ? "unknown" : printable(text);
}

std::vector<std::string> setup_lines(const ExperimentSetup& setup) {
  auto machine =
      fmt::format("Machine: {}, {}{}, kernel {}, governor {}", or_unknown(setup.cpu_model),
                  counted(setup.hardware_threads, "thread"), setup.about.guest ? ", virtual" : "",
                  or_unknown(setup.kernel), or_unknown(setup.governor));
  if (!setup.power_supply.empty())
    machine += ", on " + setup.power_supply;
  for (const auto& [device, watts] : setup.idle_watts)
    machine += fmt::format(", idle {} {}", device, readable_amount(watts, "W"));
  auto method =
      fmt::format("Ergon {}: back end {}, formula {}, {}, {}, seed {}, {}", setup.version,
                  setup.about.backend, printable(setup.about.formula), counted(setup.runs, "run"),
                  counted(setup.warmup_runs, "warm-up"), setup.seed,
                  setup.shell.empty() ? "no shell" : "shell " + printable(setup.shell));
  if (setup.cooldown_seconds > 0)
    method += ", cool-down " + readable_amount(setup.cooldown_seconds, "s");
  return {machine, method};
}

std::string readable_statistic(const Field& measure, double value) {
  // A mean of small counts has a fraction that matters.
  const bool small_count = measure.shown == Shown::count && std::abs(value) < 1000;
  return small_count ? fmt::format("{:.4g}", value) : readable_figure(measure, {value});
}

std::string readable_ratio(double ratio) {
  return ratio < 1e4 ? fmt::format("{:.{}f}", ratio, ratio < 10 ? 3 : 1)
                     : fmt::format("{:.2e}", ratio);
}

GridRow grid_header(const ExperimentResults& results) {
  GridRow cells{"measure", "mean", "95% interval"};
  if (results.commands.size() == 1)
    cells.insert(cells.end(), {"min", "median", "max"});
  else
    cells.insert(cells.end(), {"ratio to 1.", "95% interval", "verdict"});
  return cells;
}

GridRow grid_row(const ExperimentResults& results, const CommandResults& command,
                 std::size_t position) {
  const auto& measure = results.measures[position];
  const auto& result = command.measures[position];
  const auto figure = [&](double value) { return readable_statistic(measure, value); };
  const auto range = [](const auto& spell, double low, double high) {
    return std::isnan(low) ? "-" : spell(low) + " to " + spell(high);
  };
  auto title = title_of(measure);
  if (const auto marks = names_of_marks(shown_marks(measure, result.mean)); !marks.empty())
    title += fmt::format(" ({})", fmt::join(marks, ", "));
  GridRow cells{title, figure(result.mean.value), range(figure, result.low, result.high)};
  if (results.commands.size() == 1)
    cells.insert(cells.end(), {figure(result.min), figure(result.median), figure(result.max)});
  else if (!std::isnan(result.ratio))
    cells.insert(cells.end(), {readable_ratio(result.ratio),
                               range(readable_ratio, result.ratio_low, result.ratio_high),
                               std::string{result.verdict}});
  cells.resize(grid_header(results).size());
  return cells;
}

std::string command_title(const ExperimentResults& results, std::size_t place) {
  const auto& command = results.commands[place];
  auto title = printable(command.name);
  if (results.commands.size() > 1)
    title = fmt::format("{}. {}", place + 1, title);
  return results.complete ? title
                          : fmt::format("{} ({})", title, counted(command.runs.size(), "run"));
}

/// Says how each command stands against the first, in the measure that ranks them.
std::vector<std::string> ranking_lines(const ExperimentResults& results) {
  std::vector<std::string> lines;
  const auto title = title_of(results.measures.at(results.ranked_by));
  for (std::size_t place = 1; place < results.commands.size(); ++place) {
    const auto& result = results.commands[place].measures[results.ranked_by];
    const auto finding =
        result.verdict == "higher"
            ? fmt::format("takes {} times ({} to {}) the {} of", readable_ratio(result.ratio),
                          readable_ratio(result.ratio_low), readable_ratio(result.ratio_high),
                          title)
            : fmt::format("shows no clear difference in {} from", title);
    lines.push_back(fmt::format("'{}' {} '{}'", printable(results.commands[place].name), finding,
                                printable(results.commands[0].name)));
  }
  return lines;
}

std::vector<std::string> closing_lines(const ExperimentResults& results) {
  auto lines = ranking_lines(results);
  for (const auto& warning : results.warnings)
    lines.push_back("Warning: " + warning);
  for (const auto& note : results.notes)
    lines.push_back("Note: " + note);
  return lines;
}

std::string aligned_row(const GridRow& cells, std::span<const std::size_t> widths) {
  auto line = fmt::format("  {:<{}}", cells[0], widths[0]);
  for (std::size_t i = 1; i < cells.size(); ++i)
    line += fmt::format("  {:>{}}", cells[i], widths[i]);
  return line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
}

std::string markdown_text(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    if (letter == '<') {
      escaped += "&lt;";
      continue;
    }
    if (std::string_view{"\\`*_[]>|&~$@#!"}.find(letter) != std::string_view::npos)
      escaped += '\\';
    escaped += letter;
  }
  return escaped;
}

std::string markdown_row(const std::string& first, const GridRow& cells) {
  auto line = "| " + markdown_text(first) + " |";
  for (const auto& cell : cells)
    line += ' ' + markdown_text(cell) + " |";
  return line + '\n';
}

} // namespace

ExperimentWords experiment_in_words(const ExperimentResults& results) {
  ExperimentWords words{setup_lines(results.setup), closing_lines(results), grid_header(results)};
  for (std::size_t place = 0; place < results.commands.size(); ++place) {
    words.commands.push_back(command_title(results, place));
    auto& grid = words.cells.emplace_back();
    for (std::size_t measure = 0; measure < results.measures.size(); ++measure)
      grid.push_back(grid_row(results, results.commands[place], measure));
  }
  return words;
}

std::string experiment_as_table(const ExperimentResults& results) {
  std::vector<std::vector<GridRow>> grids;
  std::vector<std::size_t> widths(grid_header(results).size());
  for (const auto& command : results.commands) {
    auto& grid = grids.emplace_back(1, grid_header(results));
    for (std::size_t measure = 0; measure < results.measures.size(); ++measure)
      grid.push_back(grid_row(results, command, measure));
    for (const auto& cells : grid)
      for (std::size_t i = 0; i < cells.size(); ++i)
        widths[i] = std::max(widths[i], display_width(cells[i]));
  }
  if (grids.size() > 1)
    for (auto& cells : grids.front())
      cells.resize(3);
  auto text = fmt::format("{}\n", fmt::join(setup_lines(results.setup), "\n"));
  for (std::size_t place = 0; place < grids.size(); ++place) {
    text += '\n' + command_title(results, place) + '\n';
    for (const auto& cells : grids[place])
      text += aligned_row(cells, widths);
  }
  const auto closing = closing_lines(results);
  return closing.empty() ? text : fmt::format("{}\n{}\n", text, fmt::join(closing, "\n"));
}

std::string experiment_as_markdown(const ExperimentResults& results) {
  auto text = markdown_row("command", grid_header(results)) + "|---|---|--:|--:|--:|--:|--:|\n";
  for (std::size_t place = 0; place < results.commands.size(); ++place)
    for (std::size_t measure = 0; measure < results.measures.size(); ++measure)
      text += markdown_row(measure == 0 ? command_title(results, place) : "",
                           grid_row(results, results.commands[place], measure));
  text += '\n';
  for (const auto& lines : {closing_lines(results), setup_lines(results.setup)})
    for (const auto& line : lines)
      text += "- " + markdown_text(line) + '\n';
  return text;
}

} // namespace ergon
