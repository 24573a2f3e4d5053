#pragma once

#include <ergon/app/arguments.hpp>
#include <ergon/recording/file/reader.hpp>
#include <ergon/reporters/recording/recorder.hpp>

namespace ergon::app {

/// Reads -o and --force for a command that writes a recording. `example` is a whole command line.
[[nodiscard]] RecorderSettings recorder_settings(const Arguments& arguments,
                                                 std::string_view example);

/// Tells the user that a recording is written, and how to read it.
void say_written(const RecorderSettings& settings, std::string_view view = {});

/// Throws a UsageError if -o names the input.
void refuse_to_replace(const std::string& input, const Arguments& arguments);

/// Warns if the recording's writer has not come to an orderly end.
void warn_if_unfinished(const recording::Reader& reader);

void describe_range_options(Options& options);

/// Reads --from and --to, for a recording that covers `extent`.
[[nodiscard]] recording::TimeRange chosen_range(const Arguments& arguments,
                                                recording::TimeRange extent);

} // namespace ergon::app
