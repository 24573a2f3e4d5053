#include <ergon/reporters/reports/latencies.hpp>

#include <algorithm>
#include <bit>
#include <utility>

namespace ergon {

namespace {

/// Each doubling has 128 buckets: those of a duration's leading bit and the seven after it.
constexpr unsigned bucket_bits = 7;

std::size_t bucket_of(std::int64_t ns) {
  const auto value = static_cast<std::uint64_t>(ns);
  const std::size_t dropped = std::bit_width(value >> (bucket_bits + 1));
  return (dropped << bucket_bits) + (value >> dropped);
}

std::int64_t middle_of(std::size_t bucket) {
  const auto dropped = std::max<std::size_t>(bucket >> bucket_bits, 1) - 1;
  const auto least = (bucket - (dropped << bucket_bits)) << dropped;
  return static_cast<std::int64_t>(least + (std::size_t{1} << dropped) / 2);
}

} // namespace

void Latencies::add(std::int64_t ns) {
  ++count_;
  worst_ns_ = std::max(worst_ns_, ns);
  if (!exact())
    return count_in(bucket_of(ns), 1);
  values_ns_.push_back(ns);
  if (values_ns_.size() > most_exact)
    coarsen();
}

void Latencies::add(const Latencies& more) {
  for (const auto ns : more.values_ns_)
    add(ns);
  if (more.exact())
    return;
  coarsen();
  for (std::size_t bucket = 0; bucket < more.buckets_.size(); ++bucket)
    count_in(bucket, more.buckets_[bucket]);
  count_ += more.count_;
  worst_ns_ = std::max(worst_ns_, more.worst_ns_);
}

void Latencies::count_in(std::size_t bucket, std::uint64_t times) {
  if (bucket >= buckets_.size())
    buckets_.resize(bucket + 1);
  buckets_[bucket] += times;
}

void Latencies::coarsen() {
  for (const auto ns : std::exchange(values_ns_, {}))
    count_in(bucket_of(ns), 1);
}

std::int64_t Latencies::percentile_ns(unsigned percent) const {
  auto below = (count_ * percent + 99) / 100 - 1;
  if (exact()) {
    auto values = values_ns_;
    std::ranges::nth_element(values, values.begin() + static_cast<std::ptrdiff_t>(below));
    return values[below];
  }
  std::size_t bucket = 0;
  for (; buckets_[bucket] <= below; ++bucket)
    below -= buckets_[bucket];
  return std::min(middle_of(bucket), worst_ns_);
}

} // namespace ergon
