#pragma once

#include <optional>
#include <string_view>

namespace ergon {

/// The most that one machine's meter is believed to show. More is a mistake of units.
inline constexpr double most_meter_watts = 200'000;

/// Returns the watts in a line such as "42.5", "42,5 W", "1798900000;42.5" or "U=230V P=1.2kW".
/// A line that is ambiguous, or about something else, has none.
[[nodiscard]] std::optional<double> parse_watts(std::string_view line);

} // namespace ergon
