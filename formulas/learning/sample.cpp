#include <ergon/formulas/learning/sample.hpp>

namespace ergon {

std::optional<PowerSample> SamplePool::add(const Load& load, double joules, double seconds) {
  constexpr double shortest_seconds = 0.09;
  constexpr double fewest_watts = 1e-6;
  constexpr double most_watts = 1e9;
  for (std::size_t event = 0; event < load.rates.size(); ++event)
    sum_.rates[event] += load.rates[event] * seconds;
  sum_.speed += load.speed * seconds;
  sum_.known &= load.known;
  joules_ += joules;
  seconds_ += seconds;
  if (seconds_ < shortest_seconds)
    return std::nullopt;

  PowerSample sample{sum_, joules_ / seconds_};
  for (auto& rate : sample.load.rates)
    rate /= seconds_;
  sample.load.speed /= seconds_;
  *this = {};
  // A running machine draws something, so a meter that stood still has nothing to teach.
  if (sample.watts < fewest_watts || sample.watts > most_watts)
    return std::nullopt;
  return sample;
}

} // namespace ergon
