#include <ergon/reporters/top/board_sheet.hpp>

#include <ergon/bus/text.hpp>
#include <ergon/reporters/table.hpp>

#include <algorithm>

namespace ergon::top {

namespace {

const Board::Entry& entry_at(const Board& board, std::size_t row) {
  return board.entries()[first_target_row + row];
}

/// The latest tick's figures, times a factor. The lines above the table give their source.
auto latest_of(const Board& board, const Field& field, double factor) {
  return [&board, &field, factor](std::size_t row) {
    const auto figure = board.latest(field, entry_at(board, row));
    return Figure{figure.value * factor, Layout::flags(field, figure)};
  };
}

auto total_of(const Board& board, const Field& field) {
  return [&board, &field](std::size_t row) {
    const auto figure = Board::total(field, entry_at(board, row));
    return Figure{figure.value, Layout::flags(field, figure)};
  };
}

SheetColumn name_column(const Board& board, std::size_t rows) {
  std::size_t longest = 0;
  for (std::size_t row = 0; row < rows; ++row)
    longest = std::max(longest, columns_of(visible(name_of(entry_at(board, row).row))));
  // The width changes in steps, so that the table does not shift with each new name.
  constexpr std::size_t step = 24;
  return {.title = titles::name,
          .width = 16,
          .most_width = (longest / step + 1) * step,
          .text = [&board](std::size_t row) { return name_of(entry_at(board, row).row); },
          .style =
              [&board](std::size_t row) {
                return entry_at(board, row).position ? Style::plain : Style::faint;
              }};
}

SheetColumn history_column(const Board& board, double least_peak_watts) {
  return {.title = "HISTORY",
          .width = 10,
          .most_width = Board::history_ticks,
          .rank = 2,
          .chart =
              [&board, least_peak_watts](std::size_t row, std::size_t width) {
                const auto watts = std::span{entry_at(board, row).watts}.last(width);
                double peak = 0;
                for (const double value : watts)
                  peak = std::max(peak, value);
                return peak > 0 ? sparkline(watts, std::max(peak, least_peak_watts)) : "";
              },
          .style = [](std::size_t) { return Style::good; }};
}

/// The events that are counted by default have short titles, so that they fit in 80 columns.
std::string rate_title(const std::string& event) {
  if (event == "context-switches")
    return "SWITCH/s";
  return event == "page-faults" ? "FAULTS/s" : event + "/s";
}

/// Counters, other devices' power, and the values of custom formulas.
void add_further_columns(const Board& board, std::vector<SheetColumn>& all) {
  for (const auto& field : board.fields()) {
    const auto& column = *field.column;
    if (!column.whole() || field.shown == Shown::power_source || column.name == columns::joules ||
        column.name == columns::cpu_seconds || (field.is_energy() && field.shown == Shown::amount))
      continue;
    SheetColumn added{.title = field.name, .width = 7, .rank = 3, .decimals = 3};
    if (field.shown == Shown::count) {
      added.title = rate_title(field.name);
      added.decimals = 0;
      added.figure = latest_of(board, field, 1 / board.frame().tick.seconds());
    } else if (column.section == Section::field && column.total == Total::sum &&
               field.shown != Shown::watts) {
      added.figure = total_of(board, field);
    } else {
      added.figure = latest_of(board, field, 1);
    }
    all.push_back(std::move(added));
  }
}

} // namespace

const std::string& name_of(const Row& row) {
  return row.kind == Kind::pid && !row.labels.empty() ? row.labels[0].second : row.name;
}

Sheet sheet_of(const Board& board, Split by, double least_peak_watts) {
  static const Field absent{.column = make_column({}), .serial = SIZE_MAX};
  const auto field = [&](std::string_view name) -> const Field& {
    const auto* found = board.field(name);
    return found ? *found : absent;
  };
  Sheet sheet{.rows = std::max(board.entries().size(), first_target_row) - first_target_row,
              .key = [&board](std::size_t row) { return entry_at(board, row).key; }};
  sheet.weight = [seconds = total_of(board, field(columns::cpu_seconds))](std::size_t row) {
    return std::max(0.0, seconds(row).value);
  };
  auto& all = sheet.columns;
  all.push_back(name_column(board, sheet.rows));
  if (by == Split::process) {
    all.push_back({.title = "PID", .width = 7, .rank = 1, .text = [&board](std::size_t row) {
                     const auto& process = entry_at(board, row).row;
                     return process.kind == Kind::pid ? process.name : "";
                   }});
  } else {
    const auto counts = board.frame().find(Section::reading, columns::processes);
    all.push_back({.title = "PROCS", .rank = 4, .figure = [&board, counts](std::size_t row) {
                     const auto position = entry_at(board, row).position;
                     return position && !counts.empty() ? counts[*position] : Figure{0};
                   }});
  }
  all.push_back({.title = titles::watts,
                 .width = 7,
                 .figure = latest_of(board, field("watts"), 1),
                 .decimals = 3,
                 .style = [](std::size_t) { return Style::strong; }});
  all.push_back({.title = titles::joules,
                 .width = 7,
                 .rank = 1,
                 .figure = total_of(board, field(columns::joules)),
                 .decimals = 2});
  all.push_back(
      {.title = titles::cpu,
       .width = 6,
       .rank = 1,
       .figure = latest_of(board, field(columns::cpu_seconds), 100 / board.frame().tick.seconds()),
       .decimals = 1});
  add_further_columns(board, all);
  all.push_back(history_column(board, least_peak_watts));
  return sheet;
}

} // namespace ergon::top
