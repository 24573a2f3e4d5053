#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

namespace ergon {

/// How often each thread woke another. Wakings are appended, and summed whenever the list has
/// doubled: with thousands of wakers, a tree or a hash table would miss the cache at every one.
class WakerCounts {
public:
  struct Entry {
    std::size_t waker; ///< Its position in ThreadNames.
    std::int64_t count;
  };

  void add(Entry entry) {
    constexpr std::size_t shortest_summed = 8;
    if (!entries_.empty() && entries_.back().waker == entry.waker) {
      entries_.back().count += entry.count;
      return;
    }
    if (entries_.size() >= std::max(shortest_summed, 2 * summed_))
      sum();
    entries_.push_back(entry);
  }

  void add(const WakerCounts& more) {
    for (const auto& entry : more.entries_)
      add(entry);
  }

  /// Returns one entry for each waker, in the order of their positions.
  std::span<const Entry> sum() {
    const auto fresh = entries_.begin() + static_cast<std::ptrdiff_t>(summed_);
    std::ranges::sort(fresh, entries_.end(), {}, &Entry::waker);
    std::ranges::inplace_merge(entries_, fresh, {}, &Entry::waker);
    summed_ = 0;
    for (const auto entry : entries_) {
      if (summed_ > 0 && entries_[summed_ - 1].waker == entry.waker)
        entries_[summed_ - 1].count += entry.count;
      else
        entries_[summed_++] = entry;
    }
    entries_.resize(summed_);
    return entries_;
  }

private:
  std::vector<Entry> entries_;
  std::size_t summed_ = 0;
};

} // namespace ergon
