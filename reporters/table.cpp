#include <ergon/reporters/table.hpp>

#include <ergon/bus/text.hpp>
#include <ergon/reporters/readable.hpp>

#include <algorithm>
#include <array>
#include <fmt/format.h>
#include <map>

namespace ergon {

namespace {

struct Sign {
  Mark mark;
  char letter;
  std::string_view meaning;
};

constexpr std::array signs{
    Sign{Mark::measured, '=', "measured: a meter's reading"},
    Sign{Mark::attributed, '^', "attributed: a share of a meter's reading"},
    Sign{Mark::estimated, '~', "estimated: from a model alone"},
    Sign{Mark::scaled, '*', "scaled: extrapolated, as the counter ran for part of the time"},
    Sign{Mark::user_only, '\'', "user_only: leaves out kernel mode"},
    Sign{Mark::partial, '+', "partial: a lower bound, as some of it could not be read"},
};

/// The room after each figure, for its signs and a space.
constexpr std::size_t sign_room = 3;

void add_line(TextBuffer& text, std::string_view line) {
  text.add(line.substr(0, line.find_last_not_of(' ') + 1));
  text.add('\n');
}

} // namespace

std::string title_of(const Field& field) {
  if (field.column->section != Section::field)
    return printable(field.name);
  constexpr std::array<std::pair<std::string_view, std::string_view>, 4> words{
      {{"cpu_seconds", "CPU time"},
       {"_seconds", " time"},
       {"joules", "energy"},
       {"watts", "power"}}};
  auto title = printable(field.name);
  for (const auto& [ending, word] : words)
    if (title.ends_with(ending))
      title.replace(title.size() - ending.size(), ending.size(), word);
  std::ranges::replace(title, '_', ' ');
  return title;
}

std::string readable_figure(const Field& field, Figure figure) {
  if (!figure.known())
    return "-";
  if (field.shown == Shown::count)
    return readable_count(figure.value);
  const auto unit = field.shown == Shown::watts ? "W" : field.column->unit;
  if (unit == "s" || unit == "J" || unit == "W" || unit == "Hz")
    return readable_amount(figure.value, unit);
  return fmt::format("{:.4g}{}{}", figure.value, unit.empty() ? "" : " ", printable(unit));
}

Mark shown_marks(const Field& field, Figure figure) {
  if (!field.is_energy() || !figure.known())
    return Layout::flags(field, figure);
  auto marks = Layout::flags({field.column}, figure);
  for (const auto source : {Mark::estimated, Mark::attributed, Mark::measured})
    if (figure.has(source))
      return marks | source;
  return marks;
}

std::string signs_of(Mark marks) {
  std::string letters;
  for (const auto& sign : signs)
    if (Figure{.marks = marks}.has(sign.mark))
      letters += sign.letter;
  return letters;
}

std::string anomaly_lines(const AnomalyCounts& counts) {
  std::string lines;
  for (std::size_t i = 0; i < anomaly_table.size(); ++i)
    if (counts[i] != 0)
      lines += fmt::format("{} {}: {}\n", anomaly_table[i].name, counts[i],
                           anomaly_table[i].description);
  return lines;
}

std::string legend_of(Mark marks) {
  std::string legend;
  for (const auto& sign : signs)
    if (Figure{.marks = marks}.has(sign.mark))
      legend += fmt::format("  {} {}\n", sign.letter, sign.meaning);
  return legend;
}

Table::Table(std::span<const Field> fields, bool energy) {
  std::map<std::pair<Section, std::string_view>, std::size_t> places;
  for (const auto& field : fields) {
    const bool has_power = &field != &fields.back() && (&field + 1)->shown == Shown::watts;
    if (field.shown == Shown::power_source || field.of_targets || (has_power && !energy))
      continue;
    const auto [place, is_new] =
        places.try_emplace({field.column->section, field.name}, headings_.size());
    if (is_new)
      headings_.push_back(heading_of(field));
    if (!field.column->whole()) {
      const auto* kind = field.column->core >= 0 ? "core" : "package";
      if (auto part = fmt::format("  {} {}", kind, field.part_number()); part != lines_.back().part)
        lines_.push_back({std::move(part)});
    }
    lines_.back().fields.resize(headings_.size());
    lines_.back().fields[place->second] = &field;
  }
}

Table::Heading Table::heading_of(const Field& field) {
  constexpr std::size_t count_width = 7;
  constexpr std::size_t amount_width = 8;
  constexpr std::size_t number_width = 9;
  auto least = field.shown == Shown::count ? count_width : amount_width;
  if (field.shown == Shown::number)
    least = number_width + field.column->unit.size();
  const auto title = title_of(field);
  Heading best{"", title, std::max(least, display_width(title))};
  for (std::size_t cut = 1; cut < title.size(); ++cut) {
    if (std::string_view{" -_:./"}.find(title[cut - 1]) == std::string_view::npos)
      continue;
    Heading broken{std::string{trim(title.substr(0, cut))}, title.substr(cut)};
    broken.width = std::max({least, display_width(broken.upper), display_width(broken.lower)});
    if (broken.width < best.width)
      best = std::move(broken);
  }
  return best;
}

std::size_t Table::width() const {
  std::size_t width = 0;
  for (const auto& heading : headings_)
    width += heading.width + sign_room;
  return width;
}

void Table::add_header(TextBuffer& text, std::string_view lead) const {
  std::string upper(lead.size(), ' ');
  std::string lower{lead};
  for (const auto& heading : headings_) {
    upper += fmt::format(" {:>{}}  ", heading.upper, heading.width);
    lower += fmt::format(" {:>{}}  ", heading.lower, heading.width);
  }
  if (!trim(upper).empty())
    add_line(text, upper);
  add_line(text, lower);
}

Mark Table::add_row(TextBuffer& text, const Layout& layout, std::size_t row, std::string_view lead,
                    std::size_t indent, std::string_view note) const {
  std::string cells{lead};
  auto marks = add_cells(cells, layout, row, lines_.front());
  add_line(text, cells.append(note));
  for (const auto& line : std::span{lines_}.subspan(1)) {
    const auto active = [&](const Field* field) {
      return field != nullptr && std::abs(layout.figure(*field, row).value) > 0;
    };
    if (std::ranges::none_of(line.fields, active))
      continue;
    cells = fmt::format("{:<{}}", std::string(indent, ' ') + line.part, display_width(lead));
    marks |= add_cells(cells, layout, row, line);
    add_line(text, cells);
  }
  return marks;
}

Mark Table::add_cells(std::string& text, const Layout& layout, std::size_t row,
                      const Line& line) const {
  auto all_marks = Mark::none;
  for (std::size_t i = 0; i < headings_.size(); ++i) {
    std::string number;
    std::string letters;
    if (const auto* field = i < line.fields.size() ? line.fields[i] : nullptr) {
      auto figure = layout.figure(*field, row);
      number = readable_figure(*field, figure);
      all_marks |= figure.marks = shown_marks(*field, figure);
      letters = signs_of(figure.marks);
    }
    fmt::format_to(std::back_inserter(text), " {:>{}}{:<{}}", number, headings_[i].width, letters,
                   sign_room - 1);
  }
  return all_marks;
}

} // namespace ergon
