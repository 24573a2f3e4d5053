#pragma once

#include <ergon/formulas/power/energy.hpp>

namespace ergon {

/// Adds `kwh`, and `co2e_grams` if the grid's intensity is given. Both include the PUE. A meter
/// that covers the whole machine is used alone; without one, the parts are added.
class CarbonFormula : public Formula {
public:
  /// `devices` are those whose energy fields earlier formulas add.
  CarbonFormula(const std::vector<std::string>& devices, std::optional<double> grams_per_kwh,
                double pue);

  void start(Diagnostics& diagnostics) override;
  void apply(Frame& frame, Diagnostics& diagnostics) override;

private:
  /// Devices that do not overlap.
  struct Cover {
    std::vector<std::string> fields;
    std::string notice;
  };

  void add_cover(const std::vector<std::string>& devices);

  std::optional<double> grams_per_kwh_;
  double pue_;
  std::vector<Cover> covers_; ///< The widest first.
  std::size_t announced_ = 0;
  ColumnPtr kwh_column_ = make_column({Section::field, "kwh", "kWh"});
  ColumnPtr grams_column_ = make_column({Section::field, "co2e_grams", "g"});
};

} // namespace ergon
