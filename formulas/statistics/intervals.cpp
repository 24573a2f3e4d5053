#include <ergon/formulas/statistics/intervals.hpp>

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <numeric>

namespace ergon {

namespace {

using StudentsT = boost::math::students_t_distribution<
    double, boost::math::policies::policy<boost::math::policies::promote_double<false>>>;

double critical_t(double degrees_of_freedom) {
  return quantile(StudentsT{degrees_of_freedom}, 0.975);
}

double sum_of_powers(std::span<const double> values, double centre, int power) {
  double sum = 0;
  for (const double value : values)
    sum += std::pow(value - centre, power);
  return sum;
}

double quantile_of(std::span<const double> sorted, double fraction) {
  if (sorted.empty())
    return NAN;
  const double place = fraction * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<std::size_t>(place);
  return std::lerp(sorted[below], sorted[std::min(below + 1, sorted.size() - 1)],
                   place - std::floor(place));
}

/// The variance of the logarithm of the mean.
double log_variance(const Samples& samples, double mean, double step) {
  const double variance = std::max(std::pow(samples.deviation(), 2), step * step / 12);
  return variance / static_cast<double>(samples.size()) / (mean * mean);
}

} // namespace

Samples::Samples(std::vector<double> values) : sorted_{std::move(values)} {
  std::erase_if(sorted_, [](double value) { return !std::isfinite(value); });
  std::ranges::sort(sorted_);
  if (sorted_.empty())
    return;
  const auto count = static_cast<double>(size());
  const double median = quantile(0.5);
  // Summing from the median leaves no rounding in the mean of samples that are all alike.
  mean_ = median + sum_of_powers(sorted_, median, 1) / count;
  variance_ = sum_of_powers(sorted_, mean_, 2) / (count - 1);
  auto distances = sorted_;
  for (auto& distance : distances)
    distance = std::abs(distance - median);
  std::ranges::sort(distances);
  median_distance_ = quantile_of(distances, 0.5);
}

double Samples::quantile(double fraction) const {
  return quantile_of(sorted_, fraction);
}

double Samples::skewness() const {
  if (size() < 3 || variance_ == 0)
    return 0;
  const auto count = static_cast<double>(size());
  return count / (count - 1) / (count - 2) * sum_of_powers(sorted_, mean_, 3) /
         std::pow(variance_, 1.5);
}

Interval Samples::mean() const {
  if (size() < 2)
    return {mean_};
  const auto count = static_cast<double>(size());
  const double t = critical_t(count - 1);
  const double error = std::sqrt(variance_ / count);
  // The Cornish-Fisher term of t. Few runs tell skew poorly, so it never narrows the other side.
  const double lean = skewness() * (2 * t * t + 1) / (6 * std::sqrt(count));
  return {mean_, mean_ - (t + std::max(-lean, 0.0)) * error,
          mean_ + (t + std::max(lean, 0.0)) * error};
}

bool Samples::is_outlier(double value) const {
  constexpr double deviations_per_median_distance = 1.4826;
  constexpr double far_deviations = 10;
  constexpr double far_fraction = 0.1;
  const double median = quantile(0.5);
  return size() >= 5 &&
         std::abs(value - median) >
             std::max(far_deviations * deviations_per_median_distance * median_distance_,
                      far_fraction * std::abs(median));
}

MeanRatio ratio_of_means(const Samples& above, const Samples& below, double step) {
  const double top = above.mean().value;
  const double bottom = below.mean().value;
  const double ratio = top / bottom;
  if (!(top > 0 && std::isnormal(ratio) && ratio > 0))
    return {};
  const double top_variance = log_variance(above, top, step);
  const double bottom_variance = log_variance(below, bottom, step);
  const double variance = top_variance + bottom_variance;
  if (!std::isfinite(variance))
    return {{ratio}};
  if (variance == 0)
    return {{ratio, ratio, ratio}, ratio == 1 ? 1.0 : 0.0};
  // Welch's degrees of freedom, since commands differ in how much they vary.
  const double freedom =
      1 / (std::pow(top_variance / variance, 2) / static_cast<double>(above.size() - 1) +
           std::pow(bottom_variance / variance, 2) / static_cast<double>(below.size() - 1));
  const double error = std::sqrt(variance);
  const double margin = std::exp(critical_t(freedom) * error);
  return {{ratio, ratio / margin, ratio * margin},
          2 * cdf(StudentsT{freedom}, -std::abs(std::log(ratio)) / error)};
}

} // namespace ergon
