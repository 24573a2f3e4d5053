#pragma once

#include <ergon/formulas/learning/neighbours.hpp>
#include <ergon/formulas/learning/regression.hpp>

namespace ergon {

struct LearnerSettings {
  Signals allowed = all_signals;
  std::optional<Weights> start;
  bool frozen = false;
  bool corrected = false; ///< Whether predictions are worth the cost of Neighbours.
  double rated_watts = 0; ///< What the device can draw, even if it has not yet.
};

/// Learns one device's power from the machine's load, a tick at a time, at a constant cost.
class Learner {
public:
  explicit Learner(const LearnerSettings& settings);

  /// Returns the watts expected under a load, and only then learns from the meter's joules, if
  /// they are known. Returns NaN while it has no model, or if the load lacks one of its events.
  double step(const Load& load, double joules, double seconds, Diagnostics& diagnostics);

  [[nodiscard]] const std::optional<Weights>& weights() const { return weights_; }

private:
  /// The watts by the weights alone, and with each of the Neighbours' corrections.
  using Guesses = std::array<double, 3>;

  [[nodiscard]] Guesses guess(const Load& load) const;
  [[nodiscard]] double blend(const Guesses& guesses) const;
  [[nodiscard]] bool adopt_signals(Signals known);
  [[nodiscard]] bool is_glitch(const PowerSample& sample);
  void learn(const PowerSample& sample);

  LearnerSettings settings_;
  std::optional<Weights> weights_;
  SamplePool pool_;
  Signals uses_;
  std::optional<Regression> regression_;
  std::optional<Neighbours> neighbours_;
  Guesses recent_errors_{};
  int incomplete_samples_ = 0;
  int watchful_samples_ = 0; ///< For how many more samples a surprise is believed.
};

} // namespace ergon
