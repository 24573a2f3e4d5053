#pragma once

#include <ergon/reporters/page/page_text.hpp>

namespace ergon::page {

/// Rows of figures over slices of time. Only the cells that hold something take room.
class SlicedTable {
public:
  SlicedTable(std::size_t rows, std::size_t columns) : rows_(rows), columns_{columns} {}

  /// Adds to a cell. A row's slices come in order of time.
  void add(std::size_t row, std::size_t slice, std::span<const std::int64_t> figures);

  /// Joins each two slices into one.
  void halve();

  /// Returns the cells as web/slices.js reads them.
  [[nodiscard]] PackedNumbers packed() const;

private:
  std::vector<std::vector<std::int64_t>> rows_; ///< Each cell is its slice, then its figures.
  std::size_t columns_;
};

} // namespace ergon::page
