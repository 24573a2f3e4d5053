#include <ergon/sensors/energy/energy_counter.hpp>

#include <algorithm>

namespace ergon {

namespace {

constexpr double most_zone_microwatts = 2000e6;

} // namespace

std::optional<double> EnergyCounter::safe_seconds() const {
  if (range_ == 0)
    return std::nullopt;
  return static_cast<double>(range_) / most_zone_microwatts;
}

std::optional<std::uint64_t> EnergyCounter::step_to(std::uint64_t microjoules,
                                                    double elapsed_seconds) const {
  // A process that was stopped for long cannot know how many wraps it slept through.
  const auto safe = safe_seconds();
  if (!last_ || (safe && elapsed_seconds > std::max(10 * *safe, 60.0)))
    return std::nullopt;
  if (microjoules >= *last_)
    return microjoules - *last_;
  if (*last_ > range_)
    return std::nullopt;
  // Suspending can reset the counter, which looks like a wrap at an impossible power.
  const auto wrapped = range_ - *last_ + microjoules;
  if (static_cast<double>(wrapped) > most_zone_microwatts * (elapsed_seconds + 1))
    return std::nullopt;
  return wrapped;
}

Tally EnergyCounter::update(std::uint64_t microjoules, double now_seconds) {
  if (const auto step = step_to(microjoules, now_seconds - last_seconds_))
    total_microjoules_ += *step;
  else
    ++epoch_;
  last_ = microjoules;
  last_seconds_ = now_seconds;
  return {static_cast<double>(total_microjoules_) / 1e6, epoch_};
}

} // namespace ergon
