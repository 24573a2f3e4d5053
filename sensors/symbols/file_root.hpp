#pragma once

#include <ergon/bus/descriptor.hpp>

#include <filesystem>

namespace ergon {

/// The files as some process sees them, such as one in a container. They stay within reach after
/// it has ended, unless they are unmounted.
class FileRoot {
public:
  /// `folder` is "/" for our own, or /proc/PID/root.
  explicit FileRoot(const std::filesystem::path& folder = "/");

  explicit operator bool() const { return static_cast<bool>(folder_); }

  /// Opens a regular file for reading. No link leads out of the root, and no pipe or device is
  /// opened, since the process that owns these files need not be trusted.
  [[nodiscard]] Descriptor open(const std::filesystem::path& path) const;

  /// Returns one of its folders as a root, which keeps what is mounted there within reach.
  [[nodiscard]] FileRoot below(const std::filesystem::path& folder) const;

private:
  explicit FileRoot(Descriptor folder) : folder_{std::move(folder)} {}

  [[nodiscard]] Descriptor find(const std::filesystem::path& path) const;

  Descriptor folder_;
};

} // namespace ergon
