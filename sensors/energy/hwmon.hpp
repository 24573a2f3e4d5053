#pragma once

#include <ergon/bus/machine.hpp>
#include <ergon/sensors/energy/background_meter.hpp>

namespace ergon {

/// One file of hwmon that holds microwatts or microjoules.
struct HwmonChannel {
  std::string chip;    ///< The driver's name for it, such as "ina226".
  std::string folder;  ///< Such as "hwmon3".
  std::string channel; ///< Such as "power1" or "energy2".
  std::string label;
  std::filesystem::path file;
};

/// Lists the channels of all chips in a folder such as /sys/class/hwmon, counters first in each.
[[nodiscard]] std::vector<HwmonChannel> hwmon_channels(const std::filesystem::path& chips);

/// Finds CHIP or CHIP/CHANNEL, by name or label. Throws a UsageError unless just one matches.
[[nodiscard]] HwmonChannel find_hwmon_channel(const Roots& roots, std::string_view name);

/// Returns a meter of one channel. While `power_state`, a device's `runtime_status` file, says that
/// it is suspended, the meter has no reading, since asking would wake the device.
[[nodiscard]] std::unique_ptr<EnergyMeter> hwmon_meter(std::string device,
                                                       const HwmonChannel& channel,
                                                       std::filesystem::path power_state = {});

/// Returns ACPI's meter of the whole machine, or null unless there is exactly one.
[[nodiscard]] std::unique_ptr<EnergyMeter> find_acpi_meter(const Roots& roots);

} // namespace ergon
