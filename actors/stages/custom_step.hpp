#pragma once

#include <ergon/formulas/custom/extensions.hpp>

namespace ergon {

/// One custom formula, with its place among the others worked out.
struct CustomStep {
  std::string name; ///< What messages call it.
  std::function<std::unique_ptr<Formula>(const Host&)> make;
  std::vector<ColumnPtr> outputs;
  std::vector<ColumnPtr> inputs; ///< The outputs of earlier steps that it consumes.
  Needs needs;
  std::vector<std::string> notices;
  bool trusted = false; ///< It is Ergon's own code and never blocks, so it needs no thread.
};

/// What a slow formula gave for ticks that have been reported without it. It follows those ticks
/// to the totals, and the formulas that consume it add their own values on the way.
struct LateValues {
  Frame frame;                    ///< The ticks as one, with all their columns.
  std::vector<ColumnPtr> columns; ///< Those that the totals lack.

  /// Returns a frame of no interval, which other formulas pass on untouched, that holds this.
  [[nodiscard]] Frame carrier() &&;
  [[nodiscard]] static LateValues* carried_by(Frame& frame);
};

[[nodiscard]] bool has_column(const Frame& frame, const Column& column);

/// Puts these columns in `to`, with the figures that `from` has under their names, if any.
void copy_columns(const Frame& from, std::span<const ColumnPtr> columns, Frame& to);

} // namespace ergon
