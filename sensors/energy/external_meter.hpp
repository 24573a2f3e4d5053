#pragma once

#include <ergon/bus/machine.hpp>
#include <ergon/sensors/energy/energy_meter.hpp>

namespace ergon {

/// Makes the meter that `--meter DOMAIN=SOURCE` describes, or throws a UsageError.
[[nodiscard]] std::unique_ptr<EnergyMeter> external_meter(std::string_view typed,
                                                          const Roots& roots);

} // namespace ergon
