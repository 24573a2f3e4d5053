#pragma once

#include <cstdint>
#include <vector>

namespace ergon {

/// A set of durations, in bounded memory. Quantiles are exact up to a number of them, and within
/// 0.4% after that.
class Latencies {
public:
  static constexpr std::size_t most_exact = 4096;

  void add(std::int64_t ns);
  void add(const Latencies& more);

  [[nodiscard]] std::uint64_t count() const { return count_; }
  [[nodiscard]] std::int64_t worst_ns() const { return worst_ns_; }
  [[nodiscard]] bool exact() const { return buckets_.empty(); }

  /// Returns the least duration that this percentage of them do not exceed. There must be some.
  [[nodiscard]] std::int64_t percentile_ns(unsigned percent) const;

private:
  void count_in(std::size_t bucket, std::uint64_t times);
  void coarsen();

  std::vector<std::int64_t> values_ns_;
  std::vector<std::uint64_t> buckets_;
  std::uint64_t count_ = 0;
  std::int64_t worst_ns_ = 0;
};

} // namespace ergon
