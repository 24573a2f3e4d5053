#pragma once

#include <chrono>
#include <cstdint>
#include <mutex>

namespace ergon {

/// What the messages of one actor, or of several of one name, have cost.
class ActorAccount {
public:
  struct Totals {
    std::uint64_t messages = 0;
    std::chrono::nanoseconds handling{};
    std::chrono::nanoseconds queued{};
    std::chrono::nanoseconds longest_queued{};
  };

  void record(std::chrono::nanoseconds queued, std::chrono::nanoseconds handling) {
    const std::lock_guard lock{mutex_};
    totals_ = {totals_.messages + 1, totals_.handling + handling, totals_.queued + queued,
               std::max(totals_.longest_queued, queued)};
  }

  [[nodiscard]] Totals totals() const {
    const std::lock_guard lock{mutex_};
    return totals_;
  }

private:
  mutable std::mutex mutex_;
  Totals totals_;
};

} // namespace ergon
