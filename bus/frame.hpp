#pragma once

#include <ergon/bus/column.hpp>
#include <ergon/bus/figure.hpp>
#include <ergon/bus/target.hpp>
#include <ergon/bus/tick.hpp>

#include <span>
#include <utility>

namespace ergon {

/// What one line of results is about. Its kind and name identify it from tick to tick.
struct Row {
  Kind kind = Kind::machine;
  std::string name;
  std::vector<std::pair<std::string, std::string>> labels; ///< Such as a container's pod.

  bool operator==(const Row&) const = default;
};

/// Every frame starts with these rows. Where they are known, targets + other + idle = machine.
inline constexpr std::size_t machine_row = 0;
inline constexpr std::size_t targets_row = 1;
inline constexpr std::size_t other_row = 2;
inline constexpr std::size_t idle_row = 3;
inline constexpr std::size_t first_target_row = 4;

/// Frames share their list of rows for as long as it does not change.
using RowsPtr = std::shared_ptr<const std::vector<Row>>;

/// Returns the four fixed rows followed by `targets`.
[[nodiscard]] RowsPtr make_rows(std::vector<Row> targets = {});

/// One column's figures, one for each row of its frame.
struct Series {
  ColumnPtr column;
  std::vector<Figure> figures;
};

/// An amount that a sensor knows by process, such as time on a GPU. The counter sensor, which
/// knows the rows of each process, adds it to those rows of the column and to `other`.
struct ProcessAmount {
  ColumnPtr column;
  int pid = 0;
  double amount = 0;
};

struct SchedBatch;

/// Batches of the scheduler's events, oldest first. Copies of a frame share them.
using SchedBatches = std::vector<std::shared_ptr<const SchedBatch>>;

struct CallBatch;

/// Batches of calls and samples, oldest first. Copies of a frame share them.
using CallBatches = std::vector<std::shared_ptr<const CallBatch>>;

/// All that one monitor knows of one interval: a table of rows by columns. Each sensor and formula
/// adds columns to it on its way to the reporters. Targets may overlap, so their rows need not
/// sum to the `targets` row.
class Frame {
public:
  Frame();

  Tick tick;
  std::vector<ProcessAmount> process_amounts;
  SchedBatches scheduling;
  CallBatches calls;

  [[nodiscard]] const std::vector<Row>& rows() const { return *rows_; }
  [[nodiscard]] const RowsPtr& shared_rows() const { return rows_; }
  [[nodiscard]] std::span<const Series> series() const { return series_; }
  [[nodiscard]] std::span<Series> series() { return series_; }

  /// Replaces the rows. Figures keep their positions, and those of further rows are unknown.
  void set_rows(RowsPtr rows);

  /// Adds a column, which the frame must not have yet, and returns its figures, all unknown. They
  /// stay where they are until the next `set_rows`.
  std::span<Figure> add(ColumnPtr column);

  /// Like `add`, but replaces a column of the same section, name, core and package.
  std::span<Figure> put(ColumnPtr column);

  /// Returns the figures of the whole column with this name, or none if the frame lacks it.
  [[nodiscard]] std::span<const Figure> find(Section section, std::string_view name) const;

  /// Returns one figure of a whole column. It is unknown if the frame lacks the column.
  [[nodiscard]] Figure at(std::size_t row, Section section, std::string_view name) const;

private:
  RowsPtr rows_;
  std::vector<Series> series_;
};

} // namespace ergon
