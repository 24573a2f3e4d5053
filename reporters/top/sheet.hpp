#pragma once

#include <ergon/bus/figure.hpp>
#include <ergon/reporters/top/line.hpp>

#include <functional>

namespace ergon::top {

/// One column of a Sheet. It has `figure`, `text` or `chart`. Only rows in sight are formatted.
struct SheetColumn {
  std::string title;
  std::size_t width = 0;      ///< The least that it needs. It is widened to hold its title.
  std::size_t most_width = 0; ///< If larger, it takes a share of the room that is left over.
  int rank = 0;               ///< On a narrow screen, the columns of the highest rank go first.

  std::function<Figure(std::size_t row)> figure;
  int decimals = 0;
  std::function<std::string(std::size_t row)> text; ///< The filter looks at these.
  std::function<std::string(std::size_t row, std::size_t width)> chart;
  std::function<Style(std::size_t row)> style;
};

/// A table as it is at one moment. It refers to the data that it was made from.
struct Sheet {
  std::vector<SheetColumn> columns;
  std::size_t rows = 0;
  std::function<std::string(std::size_t row)> key; ///< The same for a row from tick to tick.
  std::function<double(std::size_t row)> weight;   ///< Among equals, the heavier comes first.
};

/// Returns a figure with so many decimals, or with a prefix if it is large, or "-" if unknown.
[[nodiscard]] std::string decimal_text(Figure figure, int decimals);

/// How the user looks at a table: its order, its filter, the cursor and the rows in sight.
class Listing {
public:
  explicit Listing(std::string sort_title) : sort_title_{std::move(sort_title)} {}

  std::string filter; ///< Only rows with a text that holds this, in any letter case, are listed.

  /// Figures go from largest to smallest, and texts from A to Z. Unknown figures are always last.
  void sort_by(std::string title);
  void sort_by_neighbour(int step);
  void reverse();

  /// Once moved, the cursor stays with its row as the order changes.
  void move(std::ptrdiff_t rows);
  void move_pages(std::ptrdiff_t pages) { move(pages * static_cast<std::ptrdiff_t>(page_)); }
  void go_to_top();

  /// Adds a heading and as many rows as fit. The other methods go by what was painted last.
  void paint(const Sheet& sheet, Size size, Screen& screen);

  /// The key of the row under the cursor. Empty if there is no row.
  [[nodiscard]] const std::string& chosen() const { return chosen_; }
  [[nodiscard]] std::size_t listed() const { return order_.size(); }

private:
  void put_in_order(const Sheet& sheet, const SheetColumn& sorted);
  void place_cursor(const Sheet& sheet);

  std::string sort_title_;
  bool reversed_ = false;
  std::vector<std::string> sortable_;
  std::vector<std::size_t> order_;
  std::size_t cursor_ = 0;
  std::size_t first_ = 0;
  std::size_t page_ = 1;
  std::string chosen_;
  bool following_ = false;
  bool moved_ = false;
};

} // namespace ergon::top
