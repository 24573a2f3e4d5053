#pragma once

#include <ergon/sensors/system/machine.hpp>

namespace ergon {

/// Returns what this many hardware threads draw in servers of the CPU's microarchitecture, or of
/// the nearest one that has figures. The budget's origin says which.
[[nodiscard]] PowerBudget typical_budget(const CpuIdentity& cpu, std::size_t hardware_threads);

} // namespace ergon
