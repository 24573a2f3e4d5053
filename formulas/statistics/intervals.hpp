#pragma once

#include <cmath>
#include <span>
#include <vector>

namespace ergon {

/// An estimate, and the range that holds the truth 95% of the time. What is unknown is NaN.
struct Interval {
  double value = NAN;
  double low = NAN;
  double high = NAN;
};

/// The known figures of one measure over repeated runs.
class Samples {
public:
  explicit Samples(std::vector<double> values);

  [[nodiscard]] std::size_t size() const { return sorted_.size(); }
  [[nodiscard]] double deviation() const { return std::sqrt(variance_); }

  /// The value below which this fraction lie: 0 gives the least, and 0.5 the median.
  [[nodiscard]] double quantile(double fraction) const;

  /// Student's interval, widened on the side of the longer tail. It needs two samples.
  [[nodiscard]] Interval mean() const;

  /// Whether a value is far from the bulk of the samples, both for their spread and for their size.
  [[nodiscard]] bool is_outlier(double value) const;

private:
  [[nodiscard]] double skewness() const;

  std::vector<double> sorted_;
  double mean_ = NAN;
  double variance_ = NAN;
  double median_distance_ = NAN; ///< From the median.
};

struct MeanRatio {
  Interval ratio;
  double p_value = NAN; ///< The chance of a ratio this far from 1, if the true one is 1.

  /// Whether the means differ, with a 5% chance of any false alarm among this many comparisons.
  [[nodiscard]] bool differs(std::size_t comparisons) const {
    return p_value * static_cast<double>(comparisons) < 0.05;
  }
};

/// Divides one mean by another, if both are above 0. `step` is the measure's resolution, such as 1
/// for a count: a few runs that agree to the last step do not prove that it never varies.
[[nodiscard]] MeanRatio ratio_of_means(const Samples& above, const Samples& below, double step = 0);

} // namespace ergon
