#pragma once

#include <ergon/bus/descriptor.hpp>
#include <ergon/bus/text.hpp>

#include <filesystem>

namespace ergon {

/// Opens a file for reading. On failure the result is empty and errno says why. Like the functions
/// below, it throws an Error if descriptors or memory have run out.
[[nodiscard]] Descriptor open_for_reading(const std::filesystem::path& path);

/// Reads an open file from its start into `text`, so that a file in procfs or sysfs can stay open
/// from tick to tick. Returns false, with errno set, on failure or past `limit` bytes (EFBIG).
bool read_again(const Descriptor& file, std::string& text, std::size_t limit = 16 << 20);

/// Returns a small file's content. On failure errno says why.
[[nodiscard]] std::optional<std::string> read_file(const std::filesystem::path& path);

/// Returns the number that is a file's whole content.
template <class Number>
[[nodiscard]] std::optional<Number> read_number(const std::filesystem::path& path) {
  const auto text = read_file(path);
  return text ? parse_number<Number>(*text) : std::nullopt;
}

/// Returns the sorted names in a directory, or none if it cannot be read.
[[nodiscard]] std::vector<std::string> list_directory(const std::filesystem::path& path);

} // namespace ergon
