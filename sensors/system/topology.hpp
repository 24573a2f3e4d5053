#pragma once

#include <ergon/bus/machine.hpp>

#include <string_view>

namespace ergon {

/// Expands a kernel CPU list such as "0-3,8". Stops at the first part that is not a range.
[[nodiscard]] std::vector<int> parse_cpu_list(std::string_view list);

/// Reads the online CPUs from sysfs, or from procfs's `stat` where sysfs does not list them.
[[nodiscard]] Topology read_topology(const Roots& roots);

} // namespace ergon
