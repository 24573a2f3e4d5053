#pragma once

#include <ergon/bus/machine.hpp>
#include <ergon/sensors/energy/energy_meter.hpp>
#include <ergon/sensors/gpu/gpu_use.hpp>

namespace ergon {

struct Gpus {
  EnergyMeters meters; ///< One for each GPU, even if it can only say why it has no reading.
  std::vector<UseSource> uses;

  [[nodiscard]] std::string next_device() const { return "gpu" + std::to_string(meters.size()); }
};

/// Finds NVIDIA's GPUs, numbered as by nvidia-smi, and then the other discrete ones. An integrated
/// GPU is left out, since its energy is part of the package's.
[[nodiscard]] Gpus find_gpus(const Roots& roots, const std::string& nvml_library);

} // namespace ergon
