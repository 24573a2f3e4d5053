#pragma once

#include <ergon/formulas/power/estimator.hpp>

namespace ergon {

/// The formula `cycles`: each physical core draws a polynomial of its cycles per second, chosen by
/// its frequency. The polynomial is taken of the whole core and then shared by cycles, because a
/// concave one taken of each process would add up to more than the core.
class CyclesFormula : public Estimator {
public:
  CyclesFormula(CyclesModel model, const PowerRange& range);

  [[nodiscard]] Needs needs() const override;

private:
  struct Core {
    std::span<const Figure> cycles;
    std::span<const Figure> reference;
  };

  void add_activity(const Frame& frame, std::span<Figure> rows, Diagnostics& diagnostics) override;
  void find_cores(const Frame& frame);
  [[nodiscard]] double joules_per_cycle(const Core& core, double seconds,
                                        Diagnostics& diagnostics) const;

  CyclesModel model_;
  std::vector<Core> cores_;
};

} // namespace ergon
