#pragma once

#include <ergon/bus/frame.hpp>

#include <map>

namespace ergon {

/// Computes a column from the other columns of the same row. Any thread may call it at any time.
class Derivation {
public:
  virtual ~Derivation() = default;
  virtual void evaluate(const Frame& frame, std::span<Figure> figures) const noexcept = 0;
};

/// Computes afresh each column that has a derivation.
void derive(Frame& frame);

/// Joins consecutive frames into one that covers all their intervals. It serves the summary and
/// full queues alike, which is why totals survive overload.
///
/// A row that a frame lacks did nothing in that interval. A sum of known and unknown figures is
/// the sum of the known ones, marked partial. Rows past the limit are totalled in one row,
/// "[more]". The scheduler's events are left out.
class FrameSum {
public:
  static constexpr std::size_t default_row_limit = 100'000;

  explicit FrameSum(std::size_t row_limit = default_row_limit) : row_limit_{row_limit} {}

  void add(const Frame& frame);

  /// Adds figures that were unknown in frames added earlier, whose intervals this frame covers.
  void add_late(const Frame& frame);

  /// Returns the total so far. Its tick is the latest one, with the sum of the intervals.
  [[nodiscard]] Frame result() const;

  /// How many times a row went into "[more]".
  [[nodiscard]] std::uint64_t rows_folded() const { return rows_folded_; }

private:
  struct Cell {
    Figure figure;
    double seconds = 0;      ///< How long the figure was known.
    std::int64_t gap_ns = 0; ///< How long it was unknown.

    void add(Figure next, Total total, double next_seconds);
  };

  struct Sum {
    ColumnPtr column;
    std::vector<Cell> cells;
    std::uint64_t latest_frame = 0;
  };

  void place_rows(const RowsPtr& rows);
  Sum& sum_for(const ColumnPtr& column, std::size_t likely_position, std::size_t older_rows);

  std::size_t row_limit_;
  Tick tick_;
  std::uint64_t frames_ = 0;
  std::uint64_t rows_folded_ = 0;
  std::vector<Row> rows_;
  std::map<std::pair<Kind, std::string>, std::size_t> row_positions_;
  RowsPtr placed_rows_;
  std::vector<std::size_t> places_; ///< For each of `placed_rows_`, its position in `rows_`.
  std::size_t placed_in_more_ = 0;
  std::vector<Sum> sums_;
};

/// Makes `earlier` cover `later` too, unless one of them must stay as it is.
[[nodiscard]] bool try_merge(Frame& earlier, const Frame& later);

} // namespace ergon
