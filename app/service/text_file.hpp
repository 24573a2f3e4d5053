#pragma once

#include <filesystem>
#include <string>

namespace ergon::app {

/// Returns a small file or a pipe as UTF-8, without a byte order mark. Throws a UsageError that
/// calls it `what` if it cannot be read, is larger than 1 MiB or is not text.
[[nodiscard]] std::string read_text_file(const std::filesystem::path& path, std::string_view what);

} // namespace ergon::app
