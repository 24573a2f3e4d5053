#pragma once

#include <ergon/sensors/gpu/gpus.hpp>

namespace ergon {

/// Adds each GPU that NVML lists. Throws an Error, adding none, if NVML does not load or start.
void add_nvml_gpus(const std::string& library, Gpus& gpus);

} // namespace ergon
