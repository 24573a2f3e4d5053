#pragma once

#include <ergon/bus/diagnostics.hpp>
#include <ergon/tests/support/scratch.hpp>

#include <doctest/doctest.h>
#include <mutex>
#include <optional>
#include <ostream>
#include <vector>

namespace ergon::test {

/// Sanitizers map memory of their own, with faults to match, and TSan allows no thread after a
/// fork.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr bool sanitized = true;
#else
constexpr bool sanitized = false;
#endif

/// Keeps what a part says.
class Heard : public Diagnostics {
public:
  void count(Anomaly anomaly, std::uint64_t times) override;
  void notice(const std::string& text) override;

  [[nodiscard]] std::uint64_t times(Anomaly anomaly) const;

  /// Whether some notice contains this text.
  [[nodiscard]] bool said(std::string_view part) const;

private:
  mutable std::mutex mutex_;
  AnomalyCounts counts_{};
  std::vector<std::string> notices_;
};

/// Reports that the running test cannot be done here. The test returns after it.
void skip(std::string_view reason);

/// Returns a path under ../shared/data. Where that is absent, reports a skip and returns none.
[[nodiscard]] std::optional<std::filesystem::path> shared_data(const std::filesystem::path& name);

} // namespace ergon::test
