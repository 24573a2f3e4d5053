#pragma once

#include <ergon/bus/formula.hpp>

#include <functional>

namespace ergon {

/// Reduces the figures that one tick's targets have in a column to one figure.
struct Aggregator {
  std::string name;

  /// Gets at least one value, and may reorder them. If empty, there is no aggregate.
  std::function<double(std::span<double>)> reduce;

  /// Take a summed column's figure from the union of the targets instead, so that a process in
  /// several of them counts once.
  bool takes_union = false;

  /// Returns sum, min, max, mean or median. Throws a UsageError for another name.
  [[nodiscard]] static Aggregator named(std::string_view name);
};

/// Appends one row that reduces the targets' rows, within a tick and never over time. Unknown
/// figures are left out, and the result is then marked partial.
class Aggregate : public Formula {
public:
  explicit Aggregate(Aggregator aggregator) : aggregator_{std::move(aggregator)} {}

  void apply(Frame& frame, Diagnostics& diagnostics) override;

private:
  Figure reduce(const Series& series);

  Aggregator aggregator_;
  RowsPtr rows_before_;
  RowsPtr rows_after_;
  std::vector<double> values_;
};

} // namespace ergon
