#pragma once

#include <ergon/bus/diagnostics.hpp>

#include <atomic>
#include <exception>
#include <functional>
#include <mutex>
#include <set>

namespace ergon {

/// One monitor's record of what went wrong. Any thread may write to it.
class Journal : public Diagnostics {
public:
  /// `on_notice` gets each distinct notice, one at a time. `on_failure` hears of the first failure.
  Journal(std::function<void(const std::string&)> on_notice, std::function<void()> on_failure);

  void count(Anomaly anomaly, std::uint64_t times) override;
  void notice(const std::string& text) override;

  /// Records a failure that ends the monitor.
  void fail(std::exception_ptr failure);

  [[nodiscard]] AnomalyCounts counts() const;
  [[nodiscard]] std::exception_ptr failure() const;

private:
  std::function<void(const std::string&)> on_notice_;
  std::function<void()> on_failure_;
  std::array<std::atomic<std::uint64_t>, anomaly_table.size()> counts_{};
  mutable std::mutex mutex_;
  std::set<std::string> said_;
  std::exception_ptr failure_;
};

} // namespace ergon
