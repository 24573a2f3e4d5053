#pragma once

#include <ergon/formulas/learning/activity.hpp>

namespace ergon {

/// The terms of a learned model: a constant, which is idle power; the square root of the busy
/// CPUs, for the shared parts that the first work wakes; each event's rate; and each again times a
/// power of the speed, for the cost that rises with voltage.
inline constexpr std::size_t idle_term = 0;
inline constexpr std::size_t wake_term = 1;
inline constexpr std::size_t first_fixed_term = 2;
inline constexpr std::size_t first_scaled_term = first_fixed_term + priced_events.size();
inline constexpr std::size_t term_count = first_scaled_term + priced_events.size();
using Terms = std::array<double, term_count>;

[[nodiscard]] Terms terms_of(const Load& load);

/// A learned model of one device. No weight is negative, so within a tick every event has a price,
/// and the rows' shares add up.
struct Weights {
  Terms of_term{};
  Signals uses;
  double max_watts = 0;

  [[nodiscard]] double idle_watts() const { return of_term[idle_term]; }

  /// The machine's watts under a load, not yet bounded by `max_watts`.
  [[nodiscard]] double watts(const Load& load) const;

  /// The joules of one event of each kind, while the machine has this load.
  [[nodiscard]] PerEvent prices(const Load& load) const;

  bool operator==(const Weights&) const = default;
};

} // namespace ergon
