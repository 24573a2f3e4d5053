#include <ergon/formulas/learning/regression.hpp>

#include <Eigen/Cholesky>
#include <algorithm>

namespace ergon {

namespace {

using TermVector = Eigen::Matrix<double, term_count, 1>;
using TermMatrix = Eigen::Matrix<double, term_count, term_count>;

/// Minimises x'Ax/2 - b'x over x >= 0 by principal pivoting with Murty's rule.
TermVector solve_non_negative(const TermMatrix& a, const TermVector& b,
                              std::bitset<term_count>& held) {
  constexpr int most_pivots = 64;
  TermVector x;
  for (int pivot = 0; pivot < most_pivots; ++pivot) {
    TermVector free;
    for (int term = 0; term < free.size(); ++term)
      free[term] = held[static_cast<std::size_t>(term)] ? 0 : 1;
    TermMatrix reduced = a.cwiseProduct(free * free.transpose());
    reduced.diagonal() = a.diagonal();
    x = reduced.llt().solve(b.cwiseProduct(free));
    const TermVector slack = x + (a * x - b).cwiseProduct(TermVector::Ones() - free);
    const auto wrong = std::find_if(slack.begin(), slack.end(), [](double s) { return s < 0; });
    if (wrong == slack.end())
      break;
    held.flip(static_cast<std::size_t>(wrong - slack.begin()));
  }
  return x.unaryExpr([](double value) { return value > 0 ? value : 0; });
}

} // namespace

void Regression::Moments::add(const Moments& more, double weight) {
  Eigen::Map<TermMatrix>{term_by_term.data()} +=
      weight * Eigen::Map<const TermMatrix>{more.term_by_term.data()};
  Eigen::Map<TermVector>{term_by_watts.data()} += weight * TermVector{more.term_by_watts.data()};
  squared_watts += weight * more.squared_watts;
}

double Regression::Moments::squared_errors(const Terms& weights) const {
  const TermVector w{weights.data()};
  const TermVector fitted = Eigen::Map<const TermMatrix>{term_by_term.data()}.lazyProduct(w);
  return std::max(squared_watts + w.dot(fitted - 2 * TermVector{term_by_watts.data()}), 0.0);
}

Regression::Regression(Signals uses, double band_samples, std::optional<Weights> start)
    : uses_{uses}, band_samples_{band_samples}, start_{start} {}

void Regression::add(const PowerSample& sample) {
  constexpr double quietest_busy = 1.0 / 64;
  const auto load = sample.load.seen_as(uses_);
  const auto doublings = std::ilogb(std::max(1.0, load.busy() / quietest_busy));
  auto& band = bands_[std::min(static_cast<std::size_t>(doublings), band_count - 1)];

  const double kept = 1 - 1 / band_samples_;
  const TermVector terms{terms_of(load).data()};
  Eigen::Map<TermMatrix> term_by_term{band.term_by_term.data()};
  Eigen::Map<TermVector> term_by_watts{band.term_by_watts.data()};
  term_by_term = kept * term_by_term + terms.lazyProduct(terms.transpose());
  term_by_watts = kept * term_by_watts + terms * sample.watts;
  band.squared_watts = kept * band.squared_watts + sample.watts * sample.watts;
  const double surprise =
      (sample.watts - terms.dot(TermVector{previous_.data()})) / previous_noise_;
  news_ += sample.watts > highest_watts_ ? 1 : std::fmax(1, std::abs(surprise)) / band.samples();
  highest_watts_ = std::max(highest_watts_, sample.watts);
}

bool Regression::is_stale() const {
  constexpr double most_news = 1.0 / 32;
  return news_ >= most_news;
}

Regression::Prior Regression::prior(double quiet_watts) const {
  constexpr double idle_fraction = 0.4;
  constexpr double price_spread = 2;
  Prior prior;
  prior.mean[idle_term] = prior.spread[idle_term] = idle_fraction * quiet_watts;
  for (std::size_t event = 0; event < priced_events.size(); ++event) {
    if (!uses_[event])
      continue;
    // CPU time stands for all events where there are no counters, and adds little beside them.
    const double time_scale = uses_[cycles_event] ? 0 : 2;
    const double scale = event == time_event ? time_scale : 1;
    const double mean = scale * typical_joules[event] / (uses_[frequency_signal] ? 2 : 1);
    const double spread = std::max(scale * price_spread, 0.5) * typical_joules[event];
    for (const auto first : {first_fixed_term, first_scaled_term})
      if (first == first_fixed_term || uses_[frequency_signal]) {
        prior.mean[first + event] = mean;
        prior.spread[first + event] = spread;
      }
  }
  constexpr double wake_fraction = 0.15;
  prior.spread[wake_term] = wake_fraction * highest_watts_;
  if (start_) {
    constexpr double doubt_left = 0.1;
    prior.mean = start_->of_term;
    for (auto& spread : prior.spread)
      spread *= doubt_left;
  }
  return prior;
}

/// The clearer the samples have proved, the less the prior counts beside them.
double Regression::noise_watts(const Moments& moments) const {
  constexpr double assumed_fraction = 0.03;
  constexpr double assumed_samples = 10;
  const double assumed = assumed_fraction * highest_watts_;
  if (moments.samples() < assumed_samples)
    return assumed;
  const double variance =
      (moments.squared_errors(previous_) + assumed_samples * assumed * assumed) /
      (moments.samples() + assumed_samples);
  return std::min(assumed, std::sqrt(variance));
}

Terms Regression::solve(const Moments& moments, const Prior& prior, double noise, Held& held) {
  // In units of each weight's spread, the terms are of like size and the system is well scaled.
  const TermVector spread{prior.spread.data()};
  const TermVector scale = spread / noise;
  TermMatrix a = TermMatrix{moments.term_by_term.data()}.cwiseProduct(scale * scale.transpose());
  a.diagonal().array() += 1;
  TermVector b = TermVector{moments.term_by_watts.data()}.cwiseProduct(scale) / noise;
  b += (spread.array() > 0).select(TermVector{prior.mean.data()}.cwiseQuotient(spread), 0);

  Terms weights;
  Eigen::Map<TermVector>{weights.data()} = solve_non_negative(a, b, held).cwiseProduct(spread);
  return weights;
}

/// Idle power can be no more than the machine drew at its quietest, and is never nothing.
Terms Regression::solve_with_idle_bounds(Moments moments, Prior prior, double quiet_watts,
                                         double noise, std::array<Held, 2>& held) {
  constexpr double least_idle_fraction = 0.05;
  auto weights = solve(moments, prior, noise, held[0]);
  const double idle =
      std::clamp(weights[idle_term], least_idle_fraction * quiet_watts, quiet_watts);
  if (idle == weights[idle_term])
    return weights;
  for (std::size_t term = 0; term < term_count; ++term)
    moments.term_by_watts[term] -= idle * moments.term_by_term[term];
  prior.spread[idle_term] = 0;
  weights = solve(moments, prior, noise, held[1]);
  weights[idle_term] = idle;
  return weights;
}

/// A reading's error grows with its watts, so a band counts for less the more it draws. That keeps
/// a poor fit at full load from moving the idle power.
Regression::Moments Regression::all_bands() const {
  double samples = 0;
  double total_weight = 0;
  for (const auto& band : bands_)
    if (band.samples() > 0) {
      samples += band.samples();
      total_weight += band.samples() / band.mean_watts();
    }
  Moments all;
  for (const auto& band : bands_)
    if (band.samples() > 0)
      all.add(band, samples / total_weight / band.mean_watts());
  return all;
}

Weights Regression::fit() {
  const auto all = all_bands();
  const double quiet_watts = std::ranges::find_if(bands_, [](const auto& band) {
                               return band.samples() > 0;
                             })->mean_watts();
  const double noise = noise_watts(all);
  auto belief = prior(quiet_watts);
  auto weights = solve_with_idle_bounds(all, belief, quiet_watts, noise, held_with_wake_);

  // The wake term can pass for idle power, so it stays only where the samples clearly call for it.
  constexpr double clear_gain = 16;
  if (weights[wake_term] > 0 && belief.mean[wake_term] == 0) {
    belief.spread[wake_term] = 0;
    const auto plain = solve_with_idle_bounds(all, belief, quiet_watts, noise, held_without_wake_);
    if (all.squared_errors(plain) - all.squared_errors(weights) < clear_gain * noise * noise)
      weights = plain;
  }
  previous_ = weights;
  previous_noise_ = noise;
  news_ = 0;
  constexpr double headroom = 1.3;
  return {weights, uses_, std::max(headroom * highest_watts_, start_ ? start_->max_watts : 0)};
}

} // namespace ergon
