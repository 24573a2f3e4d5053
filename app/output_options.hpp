#pragma once

#include <ergon/actors/meter.hpp>
#include <ergon/app/arguments.hpp>
#include <ergon/reporters/formats.hpp>

namespace ergon::app {

/// Where a command's results go. A file is made or emptied only once the monitor is about to start,
/// so a mistyped option leaves it as it was.
class Destination {
public:
  /// Throws a UsageError if the file exists and --force is not given.
  Destination(const Arguments& arguments, int default_descriptor,
              const std::string& option = "output");

  [[nodiscard]] std::shared_ptr<Output> open();

private:
  std::optional<std::filesystem::path> path_;
  bool force_;
  int default_descriptor_;
  std::shared_ptr<Output> opened_;
};

void describe_file_options(Options& options, const std::string& what);
void describe_output_options(Options& options);

struct OutputStyle {
  bool ticks = true;  ///< If not set, only the summary is written.
  bool batch = false; ///< Nobody is waiting for each tick.
  int default_descriptor = STDOUT_FILENO;
  std::shared_ptr<Destination> destination; ///< If set, it stands for the one in the options.
};

/// Adds the reporter and the aggregator that the options ask for. Where the results go to a
/// database, there is that reporter only if a format or a file is asked for.
void add_output(const Arguments& arguments, const Meter& meter, const OutputStyle& style,
                MonitorSettings& settings);

} // namespace ergon::app
