#include <ergon/reporters/reports/cells.hpp>

#include <ergon/reporters/readable.hpp>
#include <ergon/reporters/table.hpp>

#include <fmt/format.h>

namespace ergon {

std::string readable_ns(std::optional<std::int64_t> ns) {
  return ns ? readable_amount(static_cast<double>(*ns) / 1e9, "s") : "-";
}

std::string readable_number(std::int64_t number) {
  return fmt::to_string(fmt::group_digits(static_cast<std::uint64_t>(number)));
}

Mark energy_marks(Figure joules) {
  static const Field energy{make_column({Section::field, "joules", "J"}), "joules", Shown::amount};
  return shown_marks(energy, joules);
}

std::string energy_cell(Figure joules) {
  return joules.known() ? readable_amount(joules.value, "J") + signs_of(energy_marks(joules)) : "-";
}

void add_column(std::vector<std::string>& lines, const std::vector<std::string>& cells,
                bool to_the_left) {
  std::size_t width = 0;
  for (const auto& cell : cells)
    width = std::max(width, display_width(cell));
  for (std::size_t line = 0; line < lines.size(); ++line)
    lines[line] += to_the_left ? fmt::format("{:<{}}", cells[line], width)
                               : fmt::format("  {:>{}}", cells[line], width);
}

} // namespace ergon
