#include <ergon/formulas/learning/neighbours.hpp>

#include <Eigen/Cholesky>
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

double root_of_rate(const Load& load, std::size_t event) {
  return std::sqrt(load.rates[event] * typical_joules[event]);
}

/// Returns the height at the origin of the plane that fits weighted points best. Column 0 of
/// `slopes` is all ones.
template <class Slopes, class Values>
double height_of_plane(const Slopes& slopes, const Values& heights, const Values& trust) {
  constexpr int size = Slopes::ColsAtCompileTime;
  constexpr double ridge = 5e-4;
  const Values weights = trust / trust.sum();
  Eigen::Matrix<double, size, size> normal = Eigen::Matrix<double, size, size>::Zero();
  Eigen::Matrix<double, size, 1> right;
  for (int i = 0; i < size; ++i) {
    const Values weighted = slopes.col(i) * weights;
    right[i] = (weighted * heights).sum();
    for (int j = 0; j <= i; ++j)
      normal(i, j) = (weighted * slopes.col(j)).sum();
  }
  normal.diagonal().template tail<size - 1>().array() += ridge;
  const double height = normal.llt().solve(right)[0];
  return std::isfinite(height) ? height : 0;
}

} // namespace

/// Where the remembered samples lie, as seen from one load.
struct Neighbours::Offsets {
  /// Ones, the offset along each axis, and that of each event's plain rate.
  Eigen::Array<float, capacity, 1 + axes + event_axes> slopes;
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

Neighbours::Offsets Neighbours::offsets_from(const Load& load) const {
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
  offsets.slopes.col(0).setOnes();
  Eigen::Array<float, capacity, 1> squared = Eigen::Array<float, capacity, 1>::Zero();
  for (int axis = 0; axis < axes; ++axis) {
    const auto index = static_cast<std::size_t>(axis);
    const float scale = 1 / longest[index];
    auto offset = offsets.slopes.col(1 + axis);
    offset = (as_array(places_[index]) - here[index]) * scale;
    squared += offset.square() * (axis == change_axis ? 0.25F : 1.0F);
    if (axis < event_axes)
      offsets.slopes.col(1 + axes + axis) = offset * (offset + 2 * here[index] * scale);
  }
  offsets.nearness =
      as_array(ages_).min(1.0F) / (1 + squared * (1 / (near_distance * near_distance)));
  return offsets;
}

Neighbours::Corrections Neighbours::corrections(const Load& load, const Weights& weights) const {
  using Values = Eigen::Array<float, capacity, 1>;
  Values errors = as_array(watts_);
  for (std::size_t term = 0; term < term_count; ++term)
    errors -= as_array(terms_[term]) * static_cast<float>(weights.of_term[term]);

  const auto [slopes, nearness] = offsets_from(load);
  const Values latest = nearness / (1 + as_array(ages_)).square();
  const Values most_alike = nearness.square() / (3 + as_array(ages_));
  return {height_of_plane(slopes, errors, latest), height_of_plane(slopes, errors, most_alike)};
}

void Neighbours::remember(const PowerSample& sample) {
  using Writable = Eigen::Map<Eigen::Array<float, capacity, 1>>;
  Writable{repeats_.data()} += offsets_from(sample.load).nearness.square();
  std::size_t slot = filled_;
  if (filled_ < capacity)
    ++filled_;
  else
    (as_array(repeats_) * as_array(ages_)).maxCoeff(&slot);

  const auto place = place_of(sample.load);
  for (std::size_t axis = 0; axis < place.size(); ++axis)
    places_[axis][slot] = place[axis];
  const auto terms = terms_of(sample.load);
  for (std::size_t term = 0; term < terms.size(); ++term)
    terms_[term][slot] = static_cast<float>(terms[term]);
  watts_[slot] = static_cast<float>(sample.watts);
  repeats_[slot] = 0;
  Writable{ages_.data()} += as_array(ages_).min(1.0F);
  ages_[slot] = 1;

  for (std::size_t event = 0; event < priced_events.size(); ++event)
    highest_[event] = std::max<double>(highest_[event], place[event] * place[event]);
  previous_root_ = place[sample.load.busy_event()];
}

} // namespace ergon
