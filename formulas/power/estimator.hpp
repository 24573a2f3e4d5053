#pragma once

#include <ergon/formulas/power/energy.hpp>

#include <algorithm>

namespace ergon {

/// A formula that gives one device's joules from a model alone.
class Estimator : public Formula {
public:
  void apply(Frame& frame, Diagnostics& diagnostics) final {
    const auto rows = frame.put(column_);
    std::ranges::fill(rows, Figure{0});
    add_activity(frame, rows, diagnostics);
    finish_estimate(rows, range_, frame.tick.seconds(), diagnostics);
  }

protected:
  Estimator(std::string_view device, const PowerRange& range)
      : column_{make_energy_column(device)}, range_{range} {}

private:
  /// Adds each row's joules above idle to rows that start at 0.
  virtual void add_activity(const Frame& frame, std::span<Figure> rows,
                            Diagnostics& diagnostics) = 0;

  ColumnPtr column_;
  PowerRange range_;
};

} // namespace ergon
