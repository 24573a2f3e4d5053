#include <ergon/formulas/learning/learner.hpp>

#include <algorithm>

namespace ergon {

namespace {

constexpr double samples_per_band = 300;

double squared(double number) {
  return number * number;
}

} // namespace

Learner::Learner(const LearnerSettings& settings) : settings_{settings}, weights_{settings.start} {
  if (weights_) {
    uses_ = weights_->uses;
    regression_.emplace(uses_, samples_per_band, weights_);
  }
}

double Learner::step(const Load& load, double joules, double seconds, Diagnostics& diagnostics) {
  double watts = NAN;
  if (weights_ && load.covers(uses_)) {
    auto guesses = guess(load);
    const double ceiling = std::max(weights_->max_watts, settings_.rated_watts);
    if (blend(guesses) > ceiling)
      diagnostics.count(Anomaly::predictions_clamped, 1);
    for (auto& each : guesses)
      each = std::min(each, ceiling);
    watts = blend(guesses);

    constexpr double error_kept = 0.98;
    for (std::size_t i = 0; i < guesses.size() && joules > 0; ++i)
      recent_errors_[i] = error_kept * recent_errors_[i] +
                          std::min(std::abs(guesses[i] - joules / seconds), ceiling);
  }
  if (joules >= 0 && !settings_.frozen)
    if (const auto sample = pool_.add(load, joules, seconds))
      learn(*sample);
  return watts;
}

Learner::Guesses Learner::guess(const Load& load) const {
  const double plain = weights_->watts(load);
  if (!neighbours_)
    return {plain, plain, plain};
  const auto [latest, most_alike] = neighbours_->corrections(load.seen_as(uses_), *weights_);
  const double floor = weights_->idle_watts();
  return {plain, std::max(plain + latest, floor), std::max(plain + most_alike, floor)};
}

/// Trusts each guess by the eighth power of its recent accuracy: equals are averaged, and one that
/// is clearly worse on this machine is ignored.
double Learner::blend(const Guesses& guesses) const {
  const double best = std::ranges::min(recent_errors_);
  double sum = 0;
  double total_trust = 0;
  for (std::size_t i = 0; i < guesses.size(); ++i) {
    const double accuracy = recent_errors_[i] > best ? best / recent_errors_[i] : 1;
    const double trust = squared(squared(squared(accuracy)));
    sum += trust * (guesses[i] - guesses[0]);
    total_trust += trust;
  }
  return guesses[0] + sum / total_trust;
}

/// Starts afresh when a signal appears, or one stays away. Returns whether the model can learn from
/// a sample with these signals.
bool Learner::adopt_signals(Signals known) {
  constexpr int patience_samples = 10;
  known &= settings_.allowed;
  if (!tells_activity(known))
    return false;
  const bool complete = Load{.known = known}.covers(uses_);
  incomplete_samples_ = complete ? 0 : incomplete_samples_ + 1;
  const bool richer = complete && (known & ~uses_).any() && !settings_.start;
  if (!richer && incomplete_samples_ < patience_samples)
    return complete;

  uses_ = known;
  settings_.start.reset();
  regression_.emplace(uses_, samples_per_band);
  weights_.reset();
  neighbours_.reset();
  incomplete_samples_ = 0;
  return true;
}

/// A reading far from any that the model could give is believed only when another follows soon.
bool Learner::is_glitch(const PowerSample& sample) {
  constexpr double far = 3;
  constexpr int soon_samples = 30;
  const bool surprising = weights_ && (sample.watts > far * weights_->max_watts ||
                                       sample.watts < weights_->idle_watts() / far);
  const bool confirmed = watchful_samples_ > 0;
  watchful_samples_ = surprising ? soon_samples : std::max(watchful_samples_ - 1, 0);
  return surprising && !confirmed;
}

void Learner::learn(const PowerSample& sample) {
  if (!adopt_signals(sample.load.known) || is_glitch(sample))
    return;
  regression_->add(sample);
  if (regression_->is_stale())
    weights_ = regression_->fit();
  if (!settings_.corrected)
    return;
  if (!neighbours_)
    neighbours_.emplace();
  neighbours_->remember({sample.load.seen_as(uses_), sample.watts});
}

} // namespace ergon
