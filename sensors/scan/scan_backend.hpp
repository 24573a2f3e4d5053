#pragma once

#include <ergon/sensors/counting/backend.hpp>

namespace ergon {

/// CPU clocks and /proc. It needs no privilege.
[[nodiscard]] std::unique_ptr<Backend> make_procfs_backend(const CountingSetup& setup,
                                                           Roster& roster);

/// The same, with perf counters on each target's threads. Throws an Error if perf is closed to us.
[[nodiscard]] std::unique_ptr<Backend> make_perf_backend(const CountingSetup& setup,
                                                         Roster& roster);

} // namespace ergon
