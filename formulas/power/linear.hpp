#pragma once

#include <ergon/formulas/power/estimator.hpp>

namespace ergon {

/// The formula `linear`: each event has a price in joules.
class LinearFormula : public Estimator {
public:
  LinearFormula(std::map<std::string, double> joules_per_event, const PowerRange& range);

  [[nodiscard]] Needs needs() const override;

private:
  void add_activity(const Frame& frame, std::span<Figure> rows, Diagnostics& diagnostics) override;

  std::map<std::string, double> joules_per_event_;
};

} // namespace ergon
