#pragma once

#include <ergon/bus/diagnostics.hpp>
#include <ergon/sensors/energy/energy_counter.hpp>

#include <condition_variable>
#include <mutex>

namespace ergon {

/// No meter is believed for longer than this after its last sample.
inline constexpr double longest_silence_seconds = 180;

/// Turns samples, which come on one thread at a meter's own pace, into a total that another thread
/// can read at any moment. A sample holds until the next, or until the meter has been silent for
/// three times its last interval and at least 10 s. From then on the total is unknown.
class PowerFeed {
public:
  /// The name begins each notice.
  explicit PowerFeed(std::string name) : name_{std::move(name)} {}

  void set_watts(double watts, double now_seconds);

  /// Takes a counter's value. Its step is paid out over as long as it took to build up, so the
  /// total lags by one sample, but neither beats against the ticks nor runs ahead of the counter.
  void set_microjoules(std::uint64_t microjoules, double now_seconds);

  /// Says that there is rightly no reading for now, as from a battery that is charging.
  void rest();

  /// Counts a line that held no watts, and quotes one such to the user.
  void skip(std::string_view line);

  /// Tells the user why an attempt failed. The last sample still holds.
  void fail(std::string_view reason);

  [[nodiscard]] Tally read(double now_seconds, Diagnostics& diagnostics);

  /// Waits until a deadline for the first sample, rest or failure.
  void await_news(double deadline_seconds);

private:
  [[nodiscard]] bool fresh(double now_seconds) const;
  [[nodiscard]] double joules_at(double now_seconds) const;
  void begin_sample(double now_seconds);
  void announce();

  std::string name_;
  std::mutex mutex_;
  std::condition_variable news_;
  bool has_news_ = false;

  std::optional<double> sampled_seconds_;
  double interval_seconds_ = 0;
  double read_seconds_ = 0;
  double watts_ = 0;
  double joules_ = 0; ///< At `sampled_seconds_`.
  double most_joules_ = 0;
  std::uint64_t epoch_ = 0;
  EnergyCounter counter_;
  Tally counted_;

  bool resting_ = false;
  std::uint64_t skipped_ = 0;
  bool quoted_ = false;
  std::string failure_;
  std::string notice_;
};

} // namespace ergon
