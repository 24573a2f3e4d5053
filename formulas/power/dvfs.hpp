#pragma once

#include <ergon/formulas/power/estimator.hpp>

namespace ergon {

/// The formula `dvfs`: CPU time costs in proportion to frequency times the square of voltage.
class DvfsFormula : public Estimator {
public:
  /// `top_watts_per_thread` is what a busy thread draws at the table's highest frequency.
  DvfsFormula(double top_watts_per_thread, std::map<double, double> volts_by_mhz,
              std::optional<double> idle_watts);

  [[nodiscard]] Needs needs() const override { return {.frequency = true}; }

private:
  void add_activity(const Frame& frame, std::span<Figure> rows, Diagnostics& diagnostics) override;

  /// The power at a frequency, as a fraction of that at the table's highest.
  [[nodiscard]] double fraction_at(double mhz) const;
  [[nodiscard]] double mean_fraction(const Frame& frame) const;

  double top_watts_per_thread_;
  std::map<double, double> volts_by_mhz_;
};

} // namespace ergon
