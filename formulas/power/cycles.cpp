#include <ergon/formulas/power/cycles.hpp>

#include <ergon/bus/text.hpp>

#include <fmt/format.h>

namespace ergon {

namespace {

PowerRange with_idle_of(const CyclesModel& model, PowerRange range) {
  if (!range.idle_watts)
    range.idle_watts =
        std::min(model.by_multiplier.begin()->second.front(), range.max_watts.value_or(INFINITY));
  return range;
}

/// Past its peak a concave parabola would make more work cost less, so it stays at the peak.
double rising_part(const Polynomial& polynomial, double rate) {
  const bool concave = polynomial.size() == 3 && polynomial[2] < 0;
  return concave ? std::clamp(-polynomial[1] / (2 * polynomial[2]), 0.0, rate) : rate;
}

double watts_above_idle(const Polynomial& polynomial, double rate) {
  double watts = 0;
  for (auto power = polynomial.size() - 1; power > 0; --power)
    watts = (watts + polynomial[power]) * rate;
  return watts;
}

} // namespace

CyclesFormula::CyclesFormula(CyclesModel model, const PowerRange& range)
    : Estimator{package_device, with_idle_of(model, range)}, model_{std::move(model)} {}

Needs CyclesFormula::needs() const {
  Needs needs{.events = {model_.cycles_event}, .per_core = true, .machine = true};
  if (model_.by_multiplier.size() > 1)
    needs.events.push_back(model_.reference_event);
  return needs;
}

void CyclesFormula::find_cores(const Frame& frame) {
  cores_.clear();
  for (const auto& [column, figures] : frame.series()) {
    if (column->section != Section::counter || column->core < 0)
      continue;
    const auto core = static_cast<std::size_t>(column->core);
    cores_.resize(std::max(cores_.size(), core + 1));
    if (same_event(column->name, model_.cycles_event))
      cores_[core].cycles = figures;
    else if (same_event(column->name, model_.reference_event))
      cores_[core].reference = figures;
  }
  std::erase_if(cores_, [](const Core& core) { return core.cycles.empty(); });
}

double CyclesFormula::joules_per_cycle(const Core& core, double seconds,
                                       Diagnostics& diagnostics) const {
  const auto whole = widest_row(core.cycles);
  const double cycles = core.cycles[whole].value;
  if (cycles <= 0)
    return 0;
  const double reference = core.reference.empty() ? NAN : core.reference[whole].value;
  if (std::isnan(cycles) || (std::isnan(reference) && model_.by_multiplier.size() > 1))
    return NAN;

  const double multiplier = std::round(cycles / reference * model_.reference_multiplier);
  const auto above = model_.by_multiplier.upper_bound(multiplier);
  const auto& polynomial =
      (above == model_.by_multiplier.begin() ? above : std::prev(above))->second;
  const double rate = rising_part(polynomial, cycles / seconds);
  const double watts = watts_above_idle(polynomial, rate);
  if (watts < 0 || rate < cycles / seconds)
    diagnostics.count(Anomaly::predictions_clamped, 1);
  return std::max(watts, 0.0) * seconds / cycles;
}

void CyclesFormula::add_activity(const Frame& frame, std::span<Figure> rows,
                                 Diagnostics& diagnostics) {
  find_cores(frame);
  if (cores_.empty())
    std::ranges::fill(rows, Figure{});
  for (const auto& core : cores_)
    add_scaled(rows, core.cycles, joules_per_cycle(core, frame.tick.seconds(), diagnostics));
  if (!rows[widest_row(rows)].known())
    diagnostics.notice(
        fmt::format("the formula cycles gives no joules without a count of {} for each core",
                    printable(fmt::to_string(fmt::join(needs().events, " and ")))));
}

} // namespace ergon
