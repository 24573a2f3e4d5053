#pragma once

#include <cstdint>
#include <string_view>

namespace ergon::replay {

// These return Unix time in nanoseconds, and throw BadRecord for what is no time.

/// Takes milliseconds. A number that is a recent date only in seconds, microseconds or nanoseconds
/// is taken in that unit.
[[nodiscard]] std::int64_t time_of_number(std::int64_t number);

/// Takes such a number, or an ISO 8601 date and time, which is in UTC unless it has an offset.
[[nodiscard]] std::int64_t time_of_text(std::string_view text);

} // namespace ergon::replay
