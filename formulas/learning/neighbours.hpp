#pragma once

#include <ergon/formulas/learning/plane.hpp>
#include <ergon/formulas/learning/sample.hpp>
#include <ergon/formulas/learning/weights.hpp>

namespace ergon {

/// Corrects a model by its errors under like loads. One set of weights cannot follow temperature,
/// turbo or an instruction mix that no counter shows, but those change slowly, and recur with the
/// load. It keeps a fixed number of samples, and fits a plane to the errors of the nearest.
class Neighbours {
public:
  /// Watts to add to the model: one figure that trusts the latest samples, one the most alike.
  using Corrections = std::array<double, 2>;

  /// At least one sample must have been remembered.
  [[nodiscard]] Corrections corrections(const Load& load, const Weights& weights) const;

  /// When full, forgets the sample that is oldest and most often repeated since.
  void remember(const PowerSample& sample);

private:
  static constexpr int capacity = plane_points;
  /// The root of each event's rate, the change in load since the sample before, and the speed.
  static constexpr int axes = priced_events.size() + 2;
  using Place = std::array<float, axes>;
  using PerSample = PerPoint;

  struct Offsets;
  [[nodiscard]] Place place_of(const Load& load) const;
  [[nodiscard]] Offsets offsets_from(const Load& load) const;

  std::array<PerSample, axes> places_{};
  std::array<PerSample, term_count> terms_{};
  PerSample watts_{};
  PerSample ages_{};    ///< In samples. 0 marks a free slot.
  PerSample repeats_{}; ///< How many later samples came near.
  PerEvent highest_{};  ///< Of each event's rate, in typical watts.
  std::optional<double> previous_root_;
  std::size_t filled_ = 0;
};

} // namespace ergon
