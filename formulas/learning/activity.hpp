#pragma once

#include <ergon/bus/formula.hpp>

#include <array>
#include <bitset>

namespace ergon {

/// The events that a learned model puts a price on.
inline constexpr auto priced_events =
    std::to_array<std::string_view>({"cpu_seconds", "cycles", "instructions", "cache-misses"});
inline constexpr std::size_t time_event = 0;
inline constexpr std::size_t cycles_event = 1;
using PerEvent = std::array<double, priced_events.size()>;

/// A set of a model's inputs: the priced events in their order, then the CPUs' frequency.
using Signals = std::bitset<priced_events.size() + 1>;
inline constexpr std::size_t frequency_signal = priced_events.size();
inline constexpr Signals all_signals{~0ULL};
inline constexpr Signals event_signals{(1ULL << frequency_signal) - 1};
inline constexpr Signals counter_signals{(1ULL << frequency_signal) - 2};

/// Whether a set says how busy the CPUs are, which every model needs.
[[nodiscard]] inline bool tells_activity(Signals signals) {
  return signals[time_event] || signals[cycles_event];
}

/// The frequency whose speed is 1. Model files depend on it.
inline constexpr double reference_hz = 2.5e9;

/// Roughly what one event costs on a current CPU. It puts the events on one scale, and is where
/// learning starts.
inline constexpr PerEvent typical_joules{2.5, 1e-9, 0.4e-9, 20e-9};

/// What a machine did during some time.
struct Load {
  PerEvent rates{}; ///< Events per second. 0 where not known.
  double speed = 0; ///< Frequency over `reference_hz`. 0 where not known.
  Signals known;

  /// Whether it has every event of a set. An unknown frequency can be assumed.
  [[nodiscard]] bool covers(Signals wanted) const {
    return (wanted & event_signals & ~known).none();
  }

  /// Returns the load as a model with these inputs sees it.
  [[nodiscard]] Load seen_as(Signals wanted) const;

  /// The event that best says how busy the CPUs were.
  [[nodiscard]] std::size_t busy_event() const {
    return known[cycles_event] ? cycles_event : time_event;
  }

  /// How many CPUs were busy, at the reference frequency if cycles are known.
  [[nodiscard]] double busy() const {
    return known[cycles_event] ? rates[cycles_event] / reference_hz : rates[time_event];
  }
};

/// Returns what the sensors must give for a model with these inputs.
[[nodiscard]] Needs needs_of(Signals signals);

/// Whether two names are the same, or perf's, Intel's or AMD's names for one event.
[[nodiscard]] bool same_event(std::string_view a, std::string_view b);

/// Returns the figures of a whole counter, by this name or else by another for the same event.
[[nodiscard]] std::span<const Figure> find_counter(const Frame& frame, std::string_view name);

/// A view of the priced events in the latest frame.
class Activity {
public:
  /// The view lasts as long as the frame keeps its rows.
  void read(const Frame& frame);

  [[nodiscard]] Load load(std::size_t row) const;

  /// Sets each row to the price of its events. A row that lacks a priced event is given the price
  /// of its CPU time, at the rate of the row `whole`.
  void price_rows(const PerEvent& prices, std::size_t whole, std::span<Figure> rows) const;

private:
  void find_columns(const Frame& frame);
  [[nodiscard]] Figure count(std::size_t event, std::size_t row) const;

  std::vector<ColumnPtr> columns_; ///< Of the frame that was searched last.
  /// Among those, the priced events, the frequency and the reference cycles. Past them if absent.
  std::array<std::size_t, priced_events.size() + 2> positions_{};
  std::array<std::span<const Figure>, priced_events.size()> counts_;
  double seconds_ = 1;
  double speed_ = 0; ///< Kept from earlier frames, as an idle CPU has no frequency to read.
};

} // namespace ergon
