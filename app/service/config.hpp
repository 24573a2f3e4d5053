#pragma once

#include <ergon/app/arguments.hpp>
#include <ergon/app/service/config_lines.hpp>

#include <functional>

namespace ergon::app {

/// One monitor of a configuration file, as the command line that would run it alone.
struct MonitorConfig {
  std::string name; ///< Empty in a file without sections.
  Arguments arguments;
  std::string file;
  int heading = 0;               ///< The number of its section's first line.
  std::vector<ConfigLine> lines; ///< Those that apply to it.

  /// Runs `action`, and adds to an Error from it the line that it is most likely about.
  void blame(const std::function<void()>& action) const;
};

/// Reads the file that --config names. Its keys are the long names of `options`. Those before the
/// first section hold for every monitor, a section's own replace them, and `typed` replaces both.
[[nodiscard]] std::vector<MonitorConfig> read_config(const Options& options,
                                                     const Arguments& typed);

/// Whether an option is about the machine or the process, and so the same for all monitors.
[[nodiscard]] bool is_shared_option(const std::string& name);

} // namespace ergon::app
