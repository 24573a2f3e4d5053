#pragma once

#include <ergon/bus/formula.hpp>

namespace ergon {

/// Runs formulas in order as one, and gives notices before theirs.
class FormulaSequence : public Formula {
public:
  void add(std::unique_ptr<Formula> formula) { formulas_.push_back(std::move(formula)); }
  void announce(std::string notice) { notices_.push_back(std::move(notice)); }

  [[nodiscard]] Needs needs() const override;
  void start(Diagnostics& diagnostics) override;
  void apply(Frame& frame, Diagnostics& diagnostics) override;

private:
  std::vector<std::unique_ptr<Formula>> formulas_;
  std::vector<std::string> notices_;
};

} // namespace ergon
