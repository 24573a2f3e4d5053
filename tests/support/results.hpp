#pragma once

#include <ergon/tests/support/process.hpp>
#include <ergon/tests/support/support.hpp>

#include <nlohmann/json.hpp>

namespace ergon::test {

using Json = nlohmann::json;

/// Parses each whole line that starts with a brace, so notices may be mixed in.
[[nodiscard]] std::vector<Json> json_lines(std::string_view text);

/// Returns the objects of one type ("tick" or "summary") for one target.
[[nodiscard]] std::vector<Json> rows_of(std::string_view text, std::string_view type,
                                        std::string_view target);

/// Returns a target's summary, and fails the test unless there is exactly one.
[[nodiscard]] Json summary_of(std::string_view text, std::string_view target);

[[nodiscard]] bool contains(std::string_view text, std::string_view part);

/// Whether we are root. If not, reports that the running test is skipped.
[[nodiscard]] bool as_root_or_skip(std::string_view what);

} // namespace ergon::test
