#pragma once

#include <ergon/sensors/system/machine.hpp>

namespace ergon {

/// One RAPL counter in /sys/class/powercap.
struct PowercapZone {
  std::string device; ///< "package", "dram" or "psys".
  int package = -1;   ///< None for psys, which covers the platform.
  std::filesystem::path folder;
};

/// Lists the zones so that no two of one device count the same joule. It leaves out the parts of a
/// package (core, uncore), an MMIO zone that repeats an MSR one, and all but one die of an AMD
/// package, since each of those shows the whole package's counter.
[[nodiscard]] std::vector<PowercapZone> find_powercap_zones(const Roots& roots, CpuVendor vendor);

/// Returns the smaller non-zero of a zone's long-term limit and the most that it may be set to.
[[nodiscard]] std::optional<double> long_term_watts(const PowercapZone& zone);

} // namespace ergon
