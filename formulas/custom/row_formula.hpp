#pragma once

#include <ergon/formulas/custom/extensions.hpp>

#include <algorithm>

namespace ergon {

/// The name by which custom formulas read the length of the interval.
inline constexpr std::string_view interval_name = "seconds";

/// Returns the figures of the field, value or counter with this name, or none.
[[nodiscard]] inline std::span<const Figure> find_named(const Frame& frame, std::string_view name) {
  for (const auto& [column, figures] : frame.series())
    if (column->name == name && column->whole() && column->section != Section::reading)
      return figures;
  return {};
}

/// One row of a frame, read by name.
class RowView {
public:
  RowView(const Frame& frame, std::size_t index) : frame_{frame}, index_{index} {}

  /// Returns a field such as "cpu_seconds" or "joules", an event's count, another formula's value,
  /// or the interval's "seconds". What is unknown is NaN, and so is what is computed from it.
  [[nodiscard]] double operator[](std::string_view name) const {
    if (name == interval_name)
      return frame_.tick.seconds();
    const auto figures = find_named(frame_, name);
    if (figures.empty()) {
      missing_ = name;
      return Figure{}.value;
    }
    marks_ |= figures[index_].marks;
    return figures[index_].value;
  }

  [[nodiscard]] Kind kind() const { return frame_.rows()[index_].kind; }
  [[nodiscard]] const std::string& name() const { return frame_.rows()[index_].name; }
  [[nodiscard]] std::size_t index() const { return index_; }
  [[nodiscard]] const Frame& frame() const { return frame_; }

  /// The marks of all that was read, which a result inherits.
  [[nodiscard]] Mark marks() const { return marks_; }

  /// A name that was read and that the frame lacks, if there was one.
  [[nodiscard]] const std::string& missing() const { return missing_; }

private:
  const Frame& frame_;
  std::size_t index_;
  mutable Mark marks_ = Mark::none;
  mutable std::string missing_;
};

/// Computes each row's outputs from that row alone.
class RowFormula : public Formula {
public:
  /// Sets the outputs, which are in the order of their declaration and start unknown.
  using Function = std::function<void(const RowView& row, std::span<double> outputs)>;

  RowFormula(const Declaration& declaration, Function function)
      : name_{declaration.name}, function_{std::move(function)},
        results_(declaration.outputs.size()) {
    for (const auto& [name, unit, total] : declaration.outputs)
      columns_.push_back(make_column({Section::value, name, unit, total}));
  }

  void apply(Frame& frame, Diagnostics& diagnostics) override {
    outputs_.clear();
    for (const auto& column : columns_)
      outputs_.push_back(frame.put(column));
    for (std::size_t index = 0; index < frame.rows().size(); ++index) {
      const RowView row{frame, index};
      std::ranges::fill(results_, Figure{}.value);
      function_(row, results_);
      for (std::size_t output = 0; output < outputs_.size(); ++output)
        outputs_[output][index] = {results_[output], row.marks()};
      if (!row.missing().empty() && !std::exchange(warned_, true))
        diagnostics.notice("the formula " + name_ + " reads '" + row.missing() +
                           "', which is not there; is it spelt right, and among the events or the "
                           "values that the formula declares?");
    }
  }

private:
  std::string name_;
  Function function_;
  std::vector<ColumnPtr> columns_;
  std::vector<std::span<Figure>> outputs_;
  std::vector<double> results_;
  bool warned_ = false;
};

/// Makes a custom formula of a function. Each monitor gets its own copy of the function.
[[nodiscard]] inline CustomFormula row_formula(const Declaration& declaration,
                                               RowFormula::Function function) {
  return {declaration, [declaration, function = std::move(function)](const Host& /*host*/) {
            return std::make_unique<RowFormula>(declaration, function);
          }};
}

/// The same for a formula with one output, which the function returns.
[[nodiscard]] inline CustomFormula row_formula(const Declaration& declaration,
                                               std::function<double(const RowView&)> function) {
  return row_formula(
      declaration, [function = std::move(function)](const RowView& row, std::span<double> outputs) {
        outputs.front() = function(row);
      });
}

} // namespace ergon
