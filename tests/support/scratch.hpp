#pragma once

#include <filesystem>
#include <functional>
#include <string>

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

[[nodiscard]] std::filesystem::path source_dir();
[[nodiscard]] std::filesystem::path binary_dir();

[[nodiscard]] std::string content_of(const std::filesystem::path& path);

/// Waits until a condition holds. Returns false if it still does not after 30 seconds.
[[nodiscard]] bool eventually(const std::function<bool()>& condition);

} // namespace ergon::test
