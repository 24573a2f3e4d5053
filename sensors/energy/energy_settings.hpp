#pragma once

#include <ergon/bus/machine.hpp>

namespace ergon {

struct EnergySettings {
  Roots roots;
  std::vector<std::string> meters; ///< Each DOMAIN=SOURCE as typed.
  bool frequency = false;
  std::string nvml_library = "libnvidia-ml.so.1"; ///< Empty to leave NVML alone.

  bool operator==(const EnergySettings& other) const {
    return roots.procfs == other.roots.procfs && roots.sysfs == other.roots.sysfs &&
           meters == other.meters && frequency == other.frequency &&
           nvml_library == other.nvml_library;
  }
};

} // namespace ergon
