#pragma once

#include <ergon/formulas/power/estimator.hpp>

namespace ergon {

/// Gives `disk_joules`: for each direction, a piecewise linear function of the machine's bytes per
/// second, shared by bytes.
class DiskFormula : public Estimator {
public:
  explicit DiskFormula(DiskModel model);

  [[nodiscard]] Needs needs() const override;

private:
  void add_activity(const Frame& frame, std::span<Figure> rows, Diagnostics& diagnostics) override;

  DiskModel model_;
};

} // namespace ergon
