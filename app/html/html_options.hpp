#pragma once

#include <ergon/app/experiments/whole_file.hpp>

namespace ergon::app {

/// Returns the file that --html names, if it is given. Throws a UsageError if -o names it too.
[[nodiscard]] std::optional<WholeFile> html_file(const Arguments& arguments);

enum class Remaining { nothing, text_report };

/// Writes the page of `report --html`, if that is given. A text report remains to be written unless
/// the page was all that the options asked for.
[[nodiscard]] Remaining write_html_report(const Arguments& arguments);

} // namespace ergon::app
