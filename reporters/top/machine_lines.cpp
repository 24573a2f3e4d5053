#include <ergon/reporters/top/machine_lines.hpp>

#include <ergon/reporters/readable.hpp>
#include <ergon/reporters/table.hpp>

#include <algorithm>
#include <fmt/format.h>

namespace ergon::top {

namespace {

constexpr std::size_t label_width = 8;
constexpr std::size_t amount_width = 9;

std::size_t bar_length(std::size_t width) {
  return std::clamp<std::size_t>(width / 4, 5, 40);
}

struct Part {
  std::string_view name;
  Figure figure;
  Style style;
};

Figure fixed_figure(const Board& board, std::string_view name, std::size_t row) {
  const auto* field = board.field(name);
  return field ? board.latest(*field, board.entries()[row]) : Figure{};
}

std::string amount_text(Figure figure, std::string_view unit) {
  return figure.known() ? readable_amount(figure.value, unit) : "-";
}

std::string watts_text(Figure figure) {
  return figure.known() ? fmt::format("{:.2f} W", figure.value) : "-";
}

/// Returns a line that starts with a label, an amount and a bar of its parts.
Line gauge(std::string_view label, std::string_view amount, std::span<const Part> parts,
           double full, std::size_t width) {
  const auto length = bar_length(width);
  Line line{width};
  line.add(label, Style::label, label_width).add(amount, Style::strong, amount_width).add("[");
  double sum = 0;
  std::size_t drawn = 0;
  for (const auto& part : parts) {
    sum += part.figure.known() && full > 0 ? std::max(part.figure.value, 0.0) / full : 0;
    const auto end =
        static_cast<std::size_t>(std::lround(std::min(sum, 1.0) * static_cast<double>(length)));
    line.add(std::string(end - drawn, '|'), part.style);
    drawn = end;
  }
  return line.add("", Style::plain, length - drawn).add("] ");
}

Line power_line(const Board& board, const Machine& machine, std::size_t width) {
  const std::array parts{Part{"idle", fixed_figure(board, "watts", idle_row), Style::label},
                         Part{"rows", fixed_figure(board, "watts", targets_row), Style::good},
                         Part{"other", fixed_figure(board, "watts", other_row), Style::warning}};
  const auto total = fixed_figure(board, "watts", machine_row);
  auto line = gauge(" Power", watts_text(total), parts,
                    std::max(machine.budget.max_watts, total.value), width);
  for (const auto& part : parts)
    if (const auto text = ' ' + watts_text(part.figure);
        part.name.size() + text.size() <= line.room())
      line.add(part.name, part.style).add(text).add("", Style::plain, 2);
  return line;
}

Line cpu_line(const Board& board, const Machine& machine, std::size_t width) {
  const auto cpus = machine.topology.cpus.size();
  const double full = board.frame().tick.seconds() * static_cast<double>(cpus);
  const std::array parts{
      Part{"", fixed_figure(board, columns::cpu_seconds, targets_row), Style::good},
      Part{"", fixed_figure(board, columns::cpu_seconds, other_row), Style::warning}};
  const Figure percent{100 * fixed_figure(board, columns::cpu_seconds, machine_row).value / full};
  return gauge(" CPU",
               percent.known() ? fmt::format("{:.1f}%", std::min(percent.value, 100.0)) : "-",
               parts, full, width)
      .add(fmt::format("{} CPU{}", cpus, cpus == 1 ? "" : "s"))
      .add(machine.cpu_model.empty() ? "" : ", " + machine.cpu_model, Style::faint);
}

Line energy_line(const Board& board, const Machine& machine, std::size_t width) {
  const auto* joules = board.field(columns::joules);
  const auto seconds = board.covered_ns() / 1'000'000'000;
  Line line{width};
  line.add(" Energy", Style::label, label_width)
      .add(
          amount_text(joules ? Board::total(*joules, board.entries()[machine_row]) : Figure{}, "J"),
          Style::strong, amount_width);
  const auto length = bar_length(width);
  if (!board.entries().empty())
    line.add(" ")
        .add(sparkline(std::span{board.entries()[machine_row].watts}.last(length),
                       machine.budget.max_watts),
             Style::good)
        .add("  ");
  line.add(fmt::format("in {}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60));
  for (const auto& field : board.fields())
    if (field.shown == Shown::watts && field.column->whole() && field.name != "watts")
      line.add("  " + title_of(field) + ' ', Style::label)
          .add(watts_text(fixed_figure(board, field.name, machine_row)));
  return line;
}

Line source_line(const Board& board, const About& about, std::size_t width) {
  const auto whole = fixed_figure(board, "watts", machine_row).power_source();
  const auto rows = fixed_figure(board, "watts", targets_row).power_source();
  Line line{width};
  line.add(" Source", Style::label, label_width)
      .add(whole.empty() ? "unknown" : whole, whole == "measured" ? Style::good : Style::warning);
  if (!rows.empty() && rows != whole)
    line.add(fmt::format(", rows {}", rows));
  return line.add(fmt::format(" (back end {}, formula {}{})", about.backend, about.formula,
                              about.guest ? ", virtual machine" : ""),
                  Style::faint);
}

} // namespace

void paint_machine(const Board& board, const Machine& machine, const About& about,
                   std::size_t width, Screen& screen) {
  screen.insert(screen.end(),
                {cpu_line(board, machine, width), power_line(board, machine, width),
                 energy_line(board, machine, width), source_line(board, about, width)});
}

} // namespace ergon::top
