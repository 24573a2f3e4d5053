#pragma once

#include <ergon/bus/diagnostics.hpp>

#include <doctest/doctest.h>
#include <filesystem>
#include <functional>
#include <mutex>
#include <optional>
#include <ostream>
#include <vector>

namespace ergon::test {

/// A new folder that any user can read, removed with all that is in it.
class Scratch {
public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  /// Writes a file in place, making its folders, and returns its path.
  std::filesystem::path write(const std::filesystem::path& name, std::string_view content) const;

private:
  std::filesystem::path path_;
};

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

[[nodiscard]] std::filesystem::path source_dir();
[[nodiscard]] std::filesystem::path binary_dir();

[[nodiscard]] std::string content_of(const std::filesystem::path& path);

/// Waits until a condition holds. Returns false if it still does not after 30 seconds.
[[nodiscard]] bool eventually(const std::function<bool()>& condition);

} // namespace ergon::test
