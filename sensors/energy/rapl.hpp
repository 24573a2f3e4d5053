#pragma once

#include <ergon/bus/machine.hpp>
#include <ergon/sensors/energy/energy_meter.hpp>

namespace ergon {

/// Returns a meter for each RAPL counter: from powercap if it may be read, else from the perf
/// `power` PMU if that may, else those that say why not. Powercap's go on trying at every read.
[[nodiscard]] EnergyMeters find_rapl_meters(const Roots& roots);

} // namespace ergon
