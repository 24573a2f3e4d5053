#pragma once

#include <ergon/bus/machine.hpp>
#include <ergon/sensors/energy/energy_meter.hpp>

namespace ergon {

/// Returns one meter for all of the machine's batteries, or null if it has none. It has a reading
/// only while one of them discharges: the power into a battery says nothing of the machine.
[[nodiscard]] std::unique_ptr<EnergyMeter> find_battery_meter(const Roots& roots);

} // namespace ergon
