#include <ergon/formulas/learning/neighbours.hpp>

#include <Eigen/Core>
#include <algorithm>
#include <numeric>

namespace ergon {

namespace {

constexpr int event_axes = priced_events.size();
constexpr int change_axis = event_axes;
constexpr int speed_axis = event_axes + 1;

/// The distance at which loads stop being alike, where each axis is about 1 long.
constexpr float near_distance = 0.05F;

template <std::size_t Size>
auto as_array(const std::array<float, Size>& values) {
  return Eigen::Map<const Eigen::Array<float, Size, 1>>{values.data()};
}

template <std::size_t Size>
auto as_array(std::array<float, Size>& values) {
  return Eigen::Map<Eigen::Array<float, Size, 1>>{values.data()};
}

double root_of_rate(const Load& load, std::size_t event) {
  return std::sqrt(load.rates[event] * typical_joules[event]);
}

} // namespace

/// Where the remembered samples lie, as seen from one load.
struct Neighbours::Offsets {
  /// The offset along each axis, then that of each event's plain rate.
  alignas(32) std::array<PerSample, axes + event_axes> coordinates;
  Eigen::Array<float, capacity, 1> nearness; ///< 1 at the same place, falling towards 0.
};

Neighbours::Place Neighbours::place_of(const Load& load) const {
  Place place{};
  for (std::size_t event = 0; event < priced_events.size(); ++event)
    place[event] = static_cast<float>(root_of_rate(load, event));
  const double root = root_of_rate(load, load.busy_event());
  place[change_axis] = static_cast<float>(previous_root_.value_or(root) - root);
  place[speed_axis] = static_cast<float>(load.speed);
  return place;
}

[[gnu::flatten]] Neighbours::Offsets Neighbours::offsets_from(const Load& load) const {
  const auto here = place_of(load);
  Place longest{};
  float total = std::numeric_limits<float>::epsilon();
  for (std::size_t event = 0; event < priced_events.size(); ++event) {
    longest[event] = std::max(static_cast<float>(highest_[event]), here[event] * here[event]);
    total += longest[event];
  }
  // An event too rare to matter must not be stretched to the length of the others.
  constexpr float shortest_axis = 0.1F;
  for (auto& length : longest)
    length = std::sqrt(std::max(length, shortest_axis * total));
  longest[change_axis] = longest[load.busy_event()];
  longest[speed_axis] = 2;

  Offsets offsets;
  Eigen::Array<float, capacity, 1> squared = Eigen::Array<float, capacity, 1>::Zero();
  for (int axis = 0; axis < axes; ++axis) {
    const auto index = static_cast<std::size_t>(axis);
    const float scale = 1 / longest[index];
    auto offset = as_array(offsets.coordinates[index]);
    offset = (as_array(places_[index]) - here[index]) * scale;
    squared += offset.square() * (axis == change_axis ? 0.25F : 1.0F);
    if (axis < event_axes)
      as_array(offsets.coordinates[axes + index]) = offset * (offset + 2 * here[index] * scale);
  }
  offsets.nearness =
      as_array(ages_).min(1.0F) / (1 + squared * (1 / (near_distance * near_distance)));
  return offsets;
}

[[gnu::flatten]] Neighbours::Corrections Neighbours::corrections(const Load& load,
                                                                 const Weights& weights) const {
  PerSample errors = watts_;
  for (std::size_t term = 0; term < term_count; ++term)
    if (weights.of_term[term] != 0)
      as_array(errors) -= as_array(terms_[term]) * static_cast<float>(weights.of_term[term]);

  const auto [coordinates, nearness] = offsets_from(load);
  std::array<PerSample, 2> trust;
  as_array(trust[0]) = nearness / (1 + as_array(ages_)).square();
  as_array(trust[1]) = nearness.square() / (3 + as_array(ages_));
  return heights_of_planes(coordinates, errors, trust);
}

[[gnu::flatten]] void Neighbours::remember(const PowerSample& sample) {
  as_array(repeats_) += offsets_from(sample.load).nearness.square();
  std::size_t slot = filled_;
  if (filled_ < capacity) {
    ++filled_;
  } else {
    PerSample wear;
    as_array(wear) = as_array(repeats_) * as_array(ages_);
    slot = static_cast<std::size_t>(std::ranges::find(wear, as_array(wear).maxCoeff()) -
                                    wear.begin()) %
           capacity;
  }

  const auto place = place_of(sample.load);
  for (std::size_t axis = 0; axis < place.size(); ++axis)
    places_[axis][slot] = place[axis];
  const auto terms = terms_of(sample.load);
  for (std::size_t term = 0; term < terms.size(); ++term)
    terms_[term][slot] = static_cast<float>(terms[term]);
  watts_[slot] = static_cast<float>(sample.watts);
  repeats_[slot] = 0;
  as_array(ages_) += as_array(ages_).min(1.0F);
  ages_[slot] = 1;

  for (std::size_t event = 0; event < priced_events.size(); ++event)
    highest_[event] = std::max<double>(highest_[event], place[event] * place[event]);
  previous_root_ = place[sample.load.busy_event()];
}

} // namespace ergon
