#pragma once

#include <string>
#include <vector>

namespace ergon::app {

/// A line of a configuration file that is neither empty nor a comment.
struct ConfigLine {
  int number = 0;
  std::string key; ///< In the spelling of an option's long name. Empty for a section's heading.
  std::string value;
  bool bare = false;   ///< The key stands alone, as a switch may.
  bool quoted = false; ///< The value is to be taken whole.
};

/// Splits the text of an INI file. Boost's own reader of them gives no line numbers, and takes any
/// # in a pattern for a comment. Throws a UsageError that names `file` and the line.
[[nodiscard]] std::vector<ConfigLine> split_config(std::string_view text, const std::string& file);

/// Splits a value at its commas. Each item may have quotes of its own.
[[nodiscard]] std::vector<std::string> split_list(std::string_view value);

/// Returns "FILE, line N: TEXT".
[[nodiscard]] std::string at_line(const std::string& file, int number, std::string_view text);

} // namespace ergon::app
