#pragma once

#include <ergon/formulas/power/energy.hpp>

namespace ergon {

/// Shares one GPU's reading by each row's use of it. Idle power is what it drew when last unused.
class GpuFormula : public Formula {
public:
  explicit GpuFormula(std::string_view device);

  [[nodiscard]] Needs needs() const override { return {.machine = true}; }
  void apply(Frame& frame, Diagnostics& diagnostics) override;

private:
  void learn(double joules, double use, double seconds);

  ColumnPtr column_;
  std::string reading_;
  std::string use_;
  std::optional<double> idle_watts_;
  double joules_per_use_ = NAN;
};

} // namespace ergon
