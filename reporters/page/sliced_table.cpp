#include <ergon/reporters/page/sliced_table.hpp>

#include <algorithm>
#include <utility>

namespace ergon::page {

void SlicedTable::add(std::size_t row, std::size_t slice, std::span<const std::int64_t> figures) {
  if (std::ranges::count(figures, 0) == std::ssize(figures))
    return;
  auto& cells = rows_[row];
  if (cells.empty() || std::cmp_not_equal(cells[cells.size() - columns_ - 1], slice)) {
    cells.push_back(static_cast<std::int64_t>(slice));
    cells.resize(cells.size() + columns_);
  }
  const auto sums = std::span{cells}.last(columns_);
  std::ranges::transform(sums, figures, sums.begin(), std::plus{});
}

void SlicedTable::halve() {
  for (std::size_t row = 0; row < rows_.size(); ++row) {
    const auto cells = std::exchange(rows_[row], {});
    for (std::size_t i = 0; i < cells.size(); i += 1 + columns_)
      add(row, static_cast<std::size_t>(cells[i] / 2), std::span{cells}.subspan(i + 1, columns_));
  }
}

PackedNumbers SlicedTable::packed() const {
  PackedNumbers numbers;
  for (const auto& cells : rows_) {
    numbers.add(static_cast<std::int64_t>(cells.size() / (1 + columns_)));
    std::int64_t slice = 0;
    for (std::size_t i = 0; i < cells.size(); i += 1 + columns_) {
      numbers.add(cells[i] - std::exchange(slice, cells[i]));
      for (const auto figure : std::span{cells}.subspan(i + 1, columns_))
        numbers.add(figure);
    }
  }
  return numbers;
}

} // namespace ergon::page
