#pragma once

#include <ergon/bus/machine.hpp>

namespace ergon {

struct EnergySettings {
  Roots roots;
  std::vector<std::string> meters;                ///< Each DOMAIN=SOURCE as typed.
  std::string nvml_library = "libnvidia-ml.so.1"; ///< Empty to leave NVML alone.
};

} // namespace ergon
