#include <ergon/formulas/power/metered.hpp>

#include <numeric>

namespace ergon {

MeteredFormula::MeteredFormula(const MeteredSettings& settings, std::unique_ptr<Formula> fallback)
    : settings_{settings}, fallback_{std::move(fallback)},
      column_{make_energy_column(settings.device)}, reading_{reading_name(settings.device)},
      learner_{settings.learner} {
  if (settings.learner.corrected)
    prediction_column_ = make_column({Section::field, "model_watts", "W", Total::mean});
}

Load MeteredFormula::load_of(std::size_t row) const {
  const auto load = activity_.load(row);
  if (!settings_.by_time)
    return load;
  // Some recordings have cycles but no CPU time.
  return load.seen_as(Signals{}.set(load.known[time_event] ? time_event : cycles_event));
}

PerEvent MeteredFormula::prices(const Load& load) const {
  const auto& weights = learner_.weights();
  if (weights && !settings_.by_time && load.covers(weights->uses))
    if (const auto prices = weights->prices(load); prices != PerEvent{})
      return prices;
  PerEvent by_load{};
  by_load[load.busy_event()] = 1;
  return by_load;
}

double MeteredFormula::idle_joules(const Load& load, double total_joules, double seconds) const {
  if (settings_.idle_watts)
    return *settings_.idle_watts * seconds;
  if (total_joules == 0)
    return 0;
  auto weights = learner_.weights();
  if (!weights) {
    if (!tells_activity(load.known))
      return NAN;
    // A command can end before there is one whole sample, and must not be charged for idle power.
    Regression from_this_tick{load.known, 1};
    from_this_tick.add({load, total_joules / seconds});
    weights = from_this_tick.fit();
  }
  const double baseline = weights->idle_watts() * seconds;
  const double expected_watts = weights->watts(load);
  if (expected_watts <= 0)
    return baseline;
  // A reading that dips to the baseline does not make the work free: it keeps half of its part.
  return std::min(baseline,
                  total_joules * std::midpoint(weights->idle_watts() / expected_watts, 1.0));
}

void MeteredFormula::share(Frame& frame, std::size_t whole, Figure total) {
  const auto rows = frame.put(column_);
  const auto load = load_of(whole);
  activity_.price_rows(prices(load), whole, rows);
  rows[machine_row] = rows[whole];
  share_out(rows, total, idle_joules(load, total.value, frame.tick.seconds()));
  if (whole != machine_row)
    rows[machine_row] = rows[other_row] = {};
}

void MeteredFormula::fall_back(Frame& frame, Diagnostics& diagnostics) {
  if (!fallback_) {
    frame.put(column_);
    return;
  }
  if (!std::exchange(fell_back_, true)) {
    diagnostics.notice("with no package reading, and no learned model whose events are counted, "
                       "joules fall back to the formula estimate");
    fallback_->start(diagnostics);
  }
  fallback_->apply(frame, diagnostics);
}

void MeteredFormula::apply(Frame& frame, Diagnostics& diagnostics) {
  activity_.read(frame);
  const double seconds = frame.tick.seconds();
  const double joules = read_joules(frame, reading_);
  const double watts = learner_.step(load_of(machine_row), joules, seconds, diagnostics);
  if (prediction_column_)
    frame.put(prediction_column_)[machine_row].value = watts;

  if (std::isfinite(joules))
    return share(frame, machine_row, {joules, Mark::measured});
  if (std::isfinite(watts))
    return share(frame, machine_row, {watts * seconds, Mark::estimated});
  // An ordinary user can count the targets' events but not the machine's.
  const double targets_watts = learner_.step(load_of(targets_row), NAN, seconds, diagnostics);
  if (std::isfinite(targets_watts))
    return share(frame, targets_row, {targets_watts * seconds, Mark::estimated});
  fall_back(frame, diagnostics);
}

} // namespace ergon
