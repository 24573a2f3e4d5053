#include <ergon/sensors/energy/typical_power.hpp>

#include <fmt/format.h>

namespace ergon {

namespace {

struct ThreadPower {
  std::string_view architecture;
  double idle_watts;
  double max_watts;
};

// Watts per hardware thread, which Cloud Carbon Footprint derived from SPECpower results:
// github.com/cloud-carbon-footprint/cloud-carbon-coefficients (Apache-2.0).
constexpr ThreadPower sandy_bridge{"Sandy Bridge", 2.1694, 8.5754};
constexpr ThreadPower ivy_bridge{"Ivy Bridge", 3.0369, 8.2486};
constexpr ThreadPower haswell{"Haswell", 1.9006, 6.0129};
constexpr ThreadPower broadwell{"Broadwell", 0.7128, 3.6853};
constexpr ThreadPower skylake{"Skylake", 0.6446, 4.1934};
constexpr ThreadPower cascade_lake{"Cascade Lake", 0.6389, 3.9673};
constexpr ThreadPower coffee_lake{"Coffee Lake", 1.1384, 5.4218};
constexpr ThreadPower epyc_1{"EPYC 1st Gen", 0.8227, 2.5531};
constexpr ThreadPower epyc_2{"EPYC 2nd Gen", 0.4743, 1.6930};
constexpr ThreadPower epyc_3{"EPYC 3rd Gen", 0.4454, 2.0193};
constexpr ThreadPower graviton_2{"Graviton2", 0.4743, 1.6930};

std::optional<ThreadPower> intel_power(const CpuIdentity& cpu) {
  switch (cpu.model) {
  case 0x2a:
  case 0x2d: return sandy_bridge;
  case 0x3a:
  case 0x3e: return ivy_bridge;
  case 0x3c:
  case 0x3f:
  case 0x45:
  case 0x46: return haswell;
  case 0x3d:
  case 0x47:
  case 0x4f:
  case 0x56: return broadwell;
  case 0x4e:
  case 0x5e: return skylake;
  case 0x55: return cpu.stepping < 5 ? skylake : cascade_lake;
  case 0x8e:
  case 0x9e: return coffee_lake;
  default: return std::nullopt;
  }
}

std::optional<ThreadPower> amd_power(const CpuIdentity& cpu) {
  if (cpu.family == 0x17)
    return cpu.model < 0x30 ? epyc_1 : epyc_2;
  const bool zen_3 = cpu.model < 0x10 || (cpu.model >= 0x20 && cpu.model < 0x60);
  if (cpu.family == 0x19 && zen_3)
    return epyc_3;
  return std::nullopt;
}

std::optional<ThreadPower> listed_power(const CpuIdentity& cpu) {
  if (cpu.vendor == CpuVendor::intel && cpu.family == 6)
    return intel_power(cpu);
  return cpu.vendor == CpuVendor::amd ? amd_power(cpu) : std::nullopt;
}

ThreadPower stand_in_power(CpuVendor vendor) {
  if (vendor == CpuVendor::arm)
    return graviton_2;
  return vendor == CpuVendor::amd ? epyc_3 : cascade_lake;
}

} // namespace

PowerBudget typical_budget(const CpuIdentity& cpu, std::size_t hardware_threads) {
  const auto listed = listed_power(cpu);
  const auto power = listed.value_or(stand_in_power(cpu.vendor));
  const auto threads = static_cast<double>(hardware_threads);
  return {power.idle_watts * threads, power.max_watts * threads,
          fmt::format("Cloud Carbon Footprint's figures for {} hardware thread{} of {} servers{}",
                      hardware_threads, hardware_threads == 1 ? "" : "s", power.architecture,
                      listed ? "" : ", as it has none for this CPU"),
          false};
}

} // namespace ergon
