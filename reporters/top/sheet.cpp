#include <ergon/reporters/top/sheet.hpp>

#include <ergon/bus/text.hpp>
#include <ergon/reporters/readable.hpp>
#include <ergon/reporters/table.hpp>

#include <algorithm>
#include <fmt/format.h>

namespace ergon::top {

namespace {

/// A column on the screen. A space follows it, and a figure's sign or the sort's arrow before that.
struct Placed {
  const SheetColumn* column;
  std::size_t width;
};

constexpr std::size_t gutter = 2;

std::vector<Placed> place_columns(const Sheet& sheet, const SheetColumn& sorted,
                                  std::size_t width) {
  std::vector<Placed> placed;
  std::size_t used = 1;
  for (const auto& column : sheet.columns) {
    placed.push_back({&column, std::max(column.width, columns_of(visible(column.title)))});
    used += placed.back().width + gutter;
  }
  const auto rank = [&](const Placed& one) { return one.column == &sorted ? 0 : one.column->rank; };
  while (used > width) {
    const auto least = std::ranges::max_element(placed.rbegin(), placed.rend(), {}, rank);
    if (rank(*least) == 0)
      break;
    used -= least->width + gutter;
    placed.erase(std::next(least).base());
  }
  for (auto before = used + 1; used < width && used != before;) {
    before = used;
    for (auto& one : placed) {
      if (used < width && one.width < one.column->most_width) {
        ++one.width;
        ++used;
      }
    }
  }
  return placed;
}

Line heading_line(std::span<const Placed> placed, const SheetColumn& sorted, bool reversed,
                  std::size_t screen_width) {
  const bool falling = static_cast<bool>(sorted.figure) != reversed;
  Line line{screen_width};
  line.add(" ", Style::heading);
  for (const auto& [column, width] : placed) {
    const auto arrow = falling ? glyphs("▼", "v") : glyphs("▲", "^");
    line.add(column->title + std::string{column == &sorted ? arrow : " "},
             column == &sorted ? Style::chosen : Style::heading, width + 1,
             column->figure ? Align::right : Align::left);
    line.add(" ", Style::heading);
  }
  return line.add("", Style::heading, line.room());
}

Line row_line(std::span<const Placed> placed, std::size_t row, bool chosen,
              std::size_t screen_width) {
  const auto unless_chosen = [&](Style style) { return chosen ? Style::chosen : style; };
  Line line{screen_width};
  line.add(" ", unless_chosen(Style::plain));
  for (const auto& [column, width] : placed) {
    auto style = column->style ? column->style(row) : Style::plain;
    std::string signs;
    if (column->figure) {
      const auto figure = column->figure(row);
      const auto text = decimal_text(figure, column->decimals);
      if (text.find_first_not_of("-0.") == std::string::npos)
        style = Style::faint;
      signs = figure.known() ? signs_of(figure.marks) : "";
      line.add(text, unless_chosen(style), width, Align::right);
    } else {
      line.add(column->text ? column->text(row) : column->chart(row, width), unless_chosen(style),
               width);
    }
    line.add(signs, unless_chosen(style), gutter);
  }
  return chosen ? line.add("", Style::chosen, line.room()) : line;
}

bool passes(const Sheet& sheet, std::size_t row, const std::string& wanted) {
  return wanted.empty() || std::ranges::any_of(sheet.columns, [&](const SheetColumn& column) {
           return column.text && lower_case(column.text(row)).find(wanted) != std::string::npos;
         });
}

} // namespace

std::string decimal_text(Figure figure, int decimals) {
  constexpr int most_digits = 6;
  if (!figure.known())
    return "-";
  if (figure.value == 0)
    return "0";
  for (double limit = std::pow(10, most_digits - decimals); decimals > 0; --decimals, limit *= 10)
    if (std::abs(figure.value) < limit)
      return fmt::format("{:.{}f}", figure.value, decimals);
  return readable_count(figure.value);
}

void Listing::sort_by(std::string title) {
  sort_title_ = std::move(title);
  reversed_ = false;
  go_to_top();
}

void Listing::sort_by_neighbour(int step) {
  const auto count = std::ssize(sortable_);
  const auto now = std::ranges::find(sortable_, sort_title_) - sortable_.begin();
  if (count > 0)
    sort_by(sortable_[static_cast<std::size_t>((now + count + step) % count)]);
}

void Listing::reverse() {
  reversed_ = !reversed_;
  go_to_top();
}

void Listing::move(std::ptrdiff_t rows) {
  const auto last = std::max<std::ptrdiff_t>(std::ssize(order_) - 1, 0);
  cursor_ = static_cast<std::size_t>(
      std::clamp<std::ptrdiff_t>(static_cast<std::ptrdiff_t>(cursor_) + rows, 0, last));
  following_ = moved_ = true;
}

void Listing::go_to_top() {
  cursor_ = 0;
  following_ = false;
}

void Listing::put_in_order(const Sheet& sheet, const SheetColumn& sorted) {
  struct Place {
    double value = 0;
    std::string text;
    double weight = 0;
    std::size_t row = 0;
  };
  const auto wanted = lower_case(filter);
  std::vector<Place> places;
  places.reserve(sheet.rows);
  for (std::size_t row = 0; row < sheet.rows; ++row) {
    if (!passes(sheet, row, wanted))
      continue;
    auto& place = places.emplace_back(Place{.weight = -sheet.weight(row), .row = row});
    if (!sorted.figure)
      place.text = lower_case(sorted.text(row));
    else if (const auto figure = sorted.figure(row); figure.known())
      place.value = reversed_ ? figure.value : -figure.value;
    else
      place.value = std::numeric_limits<double>::infinity();
  }
  std::ranges::sort(places, [&](const Place& a, const Place& b) {
    if (a.text != b.text)
      return (a.text < b.text) != reversed_;
    return std::tie(a.value, a.weight, a.row) < std::tie(b.value, b.weight, b.row);
  });
  order_.resize(places.size());
  std::ranges::transform(places, order_.begin(), &Place::row);
}

void Listing::place_cursor(const Sheet& sheet) {
  if (!std::exchange(moved_, false) && following_)
    if (const auto found = std::ranges::find(order_, chosen_, sheet.key); found != order_.end())
      cursor_ = static_cast<std::size_t>(found - order_.begin());
  cursor_ = std::min(cursor_, std::max<std::size_t>(order_.size(), 1) - 1);
  chosen_ = order_.empty() ? "" : sheet.key(order_[cursor_]);
  first_ = std::min({first_, cursor_, order_.size() - std::min(order_.size(), page_)});
  first_ = std::max(first_, cursor_ + 1 - std::min(cursor_ + 1, page_));
}

void Listing::paint(const Sheet& sheet, Size size, Screen& screen) {
  auto sorted = std::ranges::find(sheet.columns, sort_title_, &SheetColumn::title);
  if (sorted == sheet.columns.end() || sorted->chart)
    sorted = sheet.columns.begin();
  sortable_.clear();
  for (const auto& column : sheet.columns)
    if (!column.chart)
      sortable_.push_back(column.title);
  page_ = std::max<std::size_t>(size.height, 2) - 1;
  put_in_order(sheet, *sorted);
  place_cursor(sheet);

  const auto placed = place_columns(sheet, *sorted, size.width);
  screen.push_back(heading_line(placed, *sorted, reversed_, size.width));
  for (auto at = first_; at < std::min(order_.size(), first_ + page_); ++at)
    screen.push_back(row_line(placed, order_[at], at == cursor_, size.width));
}

} // namespace ergon::top
