#pragma once

#include <ergon/sensors/counting/backend.hpp>

namespace ergon {

/// Counts inside the kernel, at context switches. Throws an Error if that is not permitted.
[[nodiscard]] std::unique_ptr<Backend> make_bpf_backend(const CountingSetup& setup, Roster& roster);

} // namespace ergon
