#include <ergon/formulas/learning/weights.hpp>

#include <numeric>

namespace ergon {

namespace {

/// An event costs the square of the voltage, which rises about as frequency does. A second of CPU
/// time also holds more cycles.
double speed_factor(std::size_t event, double speed) {
  return speed * speed * (event == time_event ? speed : 1);
}

} // namespace

Terms terms_of(const Load& load) {
  Terms terms{1, std::sqrt(load.busy())};
  for (std::size_t event = 0; event < load.rates.size(); ++event) {
    terms[first_fixed_term + event] = load.rates[event];
    terms[first_scaled_term + event] = load.rates[event] * speed_factor(event, load.speed);
  }
  return terms;
}

double Weights::watts(const Load& load) const {
  const auto terms = terms_of(load.seen_as(uses));
  return std::inner_product(terms.begin(), terms.end(), of_term.begin(), 0.0);
}

PerEvent Weights::prices(const Load& load) const {
  const auto seen = load.seen_as(uses);
  PerEvent prices{};
  for (std::size_t event = 0; event < prices.size(); ++event)
    prices[event] = of_term[first_fixed_term + event] +
                    of_term[first_scaled_term + event] * speed_factor(event, seen.speed);
  if (const auto event = seen.busy_event(); seen.rates[event] > 0)
    prices[event] += of_term[wake_term] * std::sqrt(seen.busy()) / seen.rates[event];
  return prices;
}

} // namespace ergon
