#pragma once

#include <ergon/recording/calls/call_store.hpp>

namespace ergon::page {

/// What a page shows of a recording.
struct Scope {
  const recording::Reader& reader;
  recording::TimeRange range;
  std::int64_t origin_ns = 0; ///< The recording's start, from which the page counts its times.
};

/// Each of these returns the JSON of a section, or none if the range has no data for it.
[[nodiscard]] std::optional<std::string> ticks_part(const Scope& scope);
[[nodiscard]] std::optional<std::string> threads_part(const Scope& scope);

/// Returns the JSON of the calls and that of the samples, of those that the range has.
[[nodiscard]] std::vector<std::string> profiles_part(const recording::CallStore& store,
                                                     recording::TimeRange range);

/// The markup, style and scripts that come before and after the JSON. The build makes them of web/.
[[nodiscard]] std::string_view before_data();
[[nodiscard]] std::string_view after_data();

[[nodiscard]] inline std::string page_around(std::string_view json) {
  return std::string{before_data()}.append(json).append(after_data());
}

} // namespace ergon::page
