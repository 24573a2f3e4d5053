#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace ergon {

/// Whether the text is a container's full id: 64 hexadecimal digits.
[[nodiscard]] bool is_container_id(std::string_view text);

/// Returns the id of the innermost container that holds a cgroup, given its path as in
/// /proc/PID/cgroup. A container's monitor, conmon, is not part of it.
[[nodiscard]] std::optional<std::string> container_id_of(std::string_view path);

/// Returns the innermost systemd unit that holds a cgroup. Slices only group units, and are none.
[[nodiscard]] std::optional<std::string> unit_of(std::string_view path);

} // namespace ergon
