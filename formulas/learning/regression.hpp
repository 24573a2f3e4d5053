#pragma once

#include <ergon/formulas/learning/sample.hpp>
#include <ergon/formulas/learning/weights.hpp>

namespace ergon {

/// Fits Weights to samples by non-negative least squares, in constant time and memory. It keeps the
/// samples' moments apart for each doubling of the load, and a sample displaces only those of its
/// own band. So a week at full load does not erase what a minute of rest showed about idle power.
class Regression {
public:
  /// `band_samples` is about how many samples a band remembers. What the samples leave open stays
  /// near `start`, or near typical prices if there is none.
  Regression(Signals uses, double band_samples, std::optional<Weights> start = {});

  void add(const PowerSample& sample);

  /// At least one sample must have been added.
  [[nodiscard]] Weights fit();

  /// Whether the samples added since the latest fit can have moved it noticeably.
  [[nodiscard]] bool is_stale() const;

private:
  struct Moments {
    std::array<double, term_count * term_count> term_by_term{};
    Terms term_by_watts{};
    double squared_watts = 0;

    [[nodiscard]] double samples() const { return term_by_term[0]; }
    [[nodiscard]] double mean_watts() const { return term_by_watts[0] / samples(); }
    [[nodiscard]] double squared_errors(const Terms& weights) const;
    void add(const Moments& more, double weight);
  };

  /// What the weights are believed to be before any sample. A spread of 0 holds a weight at 0.
  struct Prior {
    Terms mean{};
    Terms spread{};
  };

  /// The weights that were 0 in the previous solution of a system, where the next one starts.
  using Held = std::bitset<term_count>;

  [[nodiscard]] Moments all_bands() const;
  [[nodiscard]] Prior prior(double quiet_watts) const;
  [[nodiscard]] double noise_watts(const Moments& moments) const;
  [[nodiscard]] static Terms solve(const Moments& moments, const Prior& prior, double noise,
                                   Held& held);
  [[nodiscard]] static Terms solve_with_idle_bounds(Moments moments, Prior prior,
                                                    double quiet_watts, double noise,
                                                    std::array<Held, 2>& held);

  static constexpr std::size_t band_count = 14;

  Signals uses_;
  double band_samples_;
  std::optional<Weights> start_;
  std::array<Moments, band_count> bands_;
  double highest_watts_ = 0;
  Terms previous_{};
  double previous_noise_ = 0;
  double news_ = 0; ///< The part of a band that has come since, with large errors counting more.
  std::array<Held, 2> held_with_wake_;
  std::array<Held, 2> held_without_wake_;
};

} // namespace ergon
