#include <ergon/formulas/power/linear.hpp>

#include <ergon/bus/text.hpp>

#include <fmt/format.h>

namespace ergon {

LinearFormula::LinearFormula(std::map<std::string, double> joules_per_event,
                             const PowerRange& range)
    : Estimator{package_device, range}, joules_per_event_{std::move(joules_per_event)} {}

Needs LinearFormula::needs() const {
  Needs needs;
  for (const auto& [event, joules] : joules_per_event_)
    if (event != columns::cpu_seconds)
      needs.events.push_back(event);
  return needs;
}

void LinearFormula::add_activity(const Frame& frame, std::span<Figure> rows,
                                 Diagnostics& diagnostics) {
  for (const auto& [event, joules] : joules_per_event_) {
    const auto counts = event == columns::cpu_seconds ? frame.find(Section::field, event)
                                                      : find_counter(frame, event);
    if (counts.empty() || !counts[widest_row(counts)].known())
      diagnostics.notice(fmt::format("the formula linear gives no joules while {} is not counted",
                                     printable(event)));
    add_scaled(rows, counts, joules);
  }
}

} // namespace ergon
