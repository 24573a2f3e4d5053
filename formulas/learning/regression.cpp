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

Regression::Regression(Signals uses, double band_samples, std::optional<Weights> start)
    : uses_{uses}, band_samples_{band_samples}, start_{start} {}

void Regression::add(const Sample& sample) {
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
  highest_watts_ = std::max(highest_watts_, sample.watts);
}

Regression::Prior Regression::prior(double quiet_watts) const {
  constexpr double idle_fraction = 0.4;
  constexpr double wake_fraction = 0.15;
  constexpr double price_spread = 2;
  Prior prior;
  prior.mean[idle_term] = prior.spread[idle_term] = idle_fraction * quiet_watts;
  prior.spread[wake_term] = wake_fraction * highest_watts_;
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
  if (start_) {
    constexpr double doubt_left = 0.1;
    prior.mean = start_->of_term;
    for (auto& spread : prior.spread)
      spread *= doubt_left;
  }
  return prior;
}

Terms Regression::solve(const Moments& moments, const Prior& prior) {
  constexpr double noise_fraction = 0.03;
  // In units of each weight's spread, the terms are of like size and the system is well scaled.
  const TermVector spread{prior.spread.data()};
  const double noise = noise_fraction * highest_watts_;
  const TermVector scale = spread / noise;
  TermMatrix a = TermMatrix{moments.term_by_term.data()}.cwiseProduct(scale * scale.transpose());
  a.diagonal().array() += 1;
  TermVector b = TermVector{moments.term_by_watts.data()}.cwiseProduct(scale) / noise;
  b += (spread.array() > 0).select(TermVector{prior.mean.data()}.cwiseQuotient(spread), 0);

  Terms weights;
  Eigen::Map<TermVector>{weights.data()} =
      solve_non_negative(a, b, held_at_zero_).cwiseProduct(spread);
  return weights;
}

Weights Regression::fit() {
  constexpr double least_idle_fraction = 0.05;
  constexpr double headroom = 1.3;
  Moments all;
  Eigen::Map<TermMatrix> term_by_term{all.term_by_term.data()};
  Eigen::Map<TermVector> term_by_watts{all.term_by_watts.data()};
  double quiet_watts = 0;
  for (const auto& band : bands_) {
    if (band.samples() == 0)
      continue;
    if (all.samples() == 0)
      quiet_watts = band.term_by_watts[idle_term] / band.samples();
    term_by_term += Eigen::Map<const TermMatrix>{band.term_by_term.data()};
    term_by_watts += Eigen::Map<const TermVector>{band.term_by_watts.data()};
  }

  auto belief = prior(quiet_watts);
  Weights weights{solve(all, belief), uses_,
                  std::max(headroom * highest_watts_, start_ ? start_->max_watts : 0)};
  const double idle =
      std::clamp(weights.idle_watts(), least_idle_fraction * quiet_watts, quiet_watts);
  if (idle != weights.idle_watts()) {
    term_by_watts -= idle * term_by_term.col(idle_term);
    belief.spread[idle_term] = 0;
    weights.of_term = solve(all, belief);
    weights.of_term[idle_term] = idle;
  }
  return weights;
}

} // namespace ergon
