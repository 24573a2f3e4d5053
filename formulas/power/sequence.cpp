#include <ergon/formulas/power/sequence.hpp>

#include <algorithm>

namespace ergon {

Needs FormulaSequence::needs() const {
  Needs all;
  for (const auto& formula : formulas_) {
    const auto needs = formula->needs();
    for (const auto& event : needs.events)
      if (std::ranges::find(all.events, event) == all.events.end())
        all.events.push_back(event);
    all.per_core = all.per_core || needs.per_core;
    all.machine = all.machine || needs.machine;
    all.frequency = all.frequency || needs.frequency;
  }
  return all;
}

void FormulaSequence::start(Diagnostics& diagnostics) {
  for (const auto& notice : notices_)
    diagnostics.notice(notice);
  for (const auto& formula : formulas_)
    formula->start(diagnostics);
}

void FormulaSequence::apply(Frame& frame, Diagnostics& diagnostics) {
  for (const auto& formula : formulas_)
    formula->apply(frame, diagnostics);
}

} // namespace ergon
