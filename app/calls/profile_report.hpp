#pragma once

#include <ergon/app/arguments.hpp>
#include <ergon/recording/file/reader.hpp>
#include <ergon/reporters/calls/profile_formats.hpp>

#include <functional>

namespace ergon::app {

/// Adds the options of `report` for calls and samples.
void describe_profile_options(Options& options);

/// The options, besides those of a range, that choose what `read_profile` reads.
[[nodiscard]] std::vector<Option> profile_scope_options();
[[nodiscard]] Profile read_profile(const Arguments& arguments, const recording::Reader& reader);

/// Whether a profile is asked for, or is what an import has to show. Throws a UsageError if another
/// view is asked for too.
[[nodiscard]] bool wants_profile(const Arguments& arguments, const recording::Reader& reader);

/// `format` is table, CSV or JSON, from 0. The output is opened once there is something to write.
void report_profile(const Arguments& arguments, const recording::Reader& reader, std::size_t format,
                    const std::function<std::shared_ptr<Output>()>& open_output);

} // namespace ergon::app
