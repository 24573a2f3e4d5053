#pragma once

#include <ergon/bus/descriptor.hpp>

#include <cstdint>
#include <filesystem>

namespace ergon::recording {

/// A new file of mode 0600 beside the place that it is meant for. Whatever is in that place stays
/// until `publish`, and a draft that is never published is removed.
class Draft {
public:
  /// Throws as `check_destination` does, and an Error if the file cannot be made.
  Draft(const std::filesystem::path& destination, bool force);
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft();

  /// Moves the file to its destination.
  void publish();

  /// Makes sure that the disk has room for a file of this size.
  void reserve(std::int64_t size);

  /// Where the file is now.
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] bool published() const { return path_ == destination_; }
  [[nodiscard]] bool replaces() const { return exists(destination_); }

  /// What errors call the file.
  [[nodiscard]] const std::string& name() const { return name_; }

private:
  std::string name_;
  bool force_;
  std::filesystem::path destination_;
  std::filesystem::path path_;
  Descriptor file_;
  std::int64_t reserved_ = 0;
};

/// Throws a UsageError if a recording cannot go here: in place of something that is no regular
/// file or, without `force`, of anything.
void check_destination(const std::filesystem::path& destination, bool force);

} // namespace ergon::recording
