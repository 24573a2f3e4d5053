#pragma once

#include <ergon/bus/system/http.hpp>

namespace ergon::fleet {

/// Returns the URL that takes writes, given one that names a database or a bucket. Throws a
/// UsageError that does not repeat the URL, since one that is refused may hold a password.
[[nodiscard]] std::string influx_write_url(std::string_view typed);

/// Returns a write request without its body. Throws a UsageError if the token cannot be one.
[[nodiscard]] HttpRequest influx_request(const std::string& write_url, const std::string& token);

} // namespace ergon::fleet
