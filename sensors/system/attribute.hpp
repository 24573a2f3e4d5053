#pragma once

#include <ergon/sensors/system/files.hpp>

namespace ergon {

/// Returns the text of a one-line file in sysfs, or nothing if it cannot be read.
[[nodiscard]] inline std::string read_attribute(const std::filesystem::path& path) {
  return std::string{trim(read_file(path).value_or(""))};
}

} // namespace ergon
