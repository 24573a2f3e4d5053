#pragma once

#include <ergon/bus/frame.hpp>

namespace ergon {

/// What an output field makes of its column's figure.
enum class Shown {
  count,        ///< A whole number.
  amount,       ///< Seconds or joules, to nine decimals.
  number,       ///< Any other figure, with all its digits.
  watts,        ///< The joules over the interval.
  power_source, ///< Where the joules come from.
};

/// One field of the output.
struct Field {
  ColumnPtr column;
  std::string name;
  Shown shown = Shown::number;
  bool of_targets = false; ///< It shows the targets row's figure, and only on the machine's row.
  std::size_t serial = 0;  ///< Counts fields in the order in which they came.
  const Figure* figures = nullptr; ///< In the current frame. Null if that lacks the column.

  /// The part of the machine that it is about: "cores", "packages", or empty for the whole.
  [[nodiscard]] std::string_view part() const;
  [[nodiscard]] int part_number() const {
    return column->core >= 0 ? column->core : column->package;
  }

  /// The keys that lead to it in JSON, joined by dots, as in "cores.0.counters.cycles".
  [[nodiscard]] std::string path() const;

  [[nodiscard]] bool is_on(std::size_t row) const { return !of_targets || row == machine_row; }
  [[nodiscard]] bool is_energy() const { return column->unit == "J"; }
};

/// Decides which rows and fields the output has, and in what order, for every format alike. A
/// column stays once it has been seen, and is unknown in frames that lack it.
class Layout {
public:
  struct Changes {
    bool fields = false;
    bool rows = false;
  };

  /// Moves on to a frame, which must outlive the calls of `figure` that follow.
  Changes update(const Frame& frame, bool shows_machine);

  /// Those of the whole come first, then those of each package and each core.
  [[nodiscard]] std::span<const Field> fields() const { return fields_; }

  /// The positions in the frame of the rows that are shown.
  [[nodiscard]] std::span<const std::size_t> rows() const { return rows_; }

  [[nodiscard]] Figure figure(const Field& field, std::size_t row) const {
    if (field.figures == nullptr || !field.is_on(row))
      return {};
    auto figure = field.figures[field.of_targets ? targets_row : row];
    if (field.shown == Shown::watts)
      figure.value = seconds_ > 0 ? figure.value / seconds_ : Figure{}.value;
    return figure;
  }

  /// The marks that a figure is flagged with. An energy's source is told by its own field.
  [[nodiscard]] static Mark flags(const Field& field, Figure figure) {
    if (figure.marks == Mark::none || !figure.known() || field.shown >= Shown::watts)
      return Mark::none;
    auto flagged = Mark::scaled | Mark::user_only | Mark::partial;
    if (!field.is_energy())
      flagged |= Mark::estimated;
    return static_cast<Mark>(static_cast<unsigned>(figure.marks) & static_cast<unsigned>(flagged));
  }

private:
  bool match_columns(const Frame& frame, bool shows_machine);
  void add_fields(const ColumnPtr& column, bool shows_machine);

  std::vector<Field> fields_;
  std::vector<ColumnPtr> columns_; ///< Those of the current frame.
  std::vector<std::size_t>
      series_; ///< For each field, its position among `columns_`, or past them.
  RowsPtr frame_rows_;
  std::vector<std::size_t> rows_;
  double seconds_ = 0;
  bool started_ = false;
};

} // namespace ergon
