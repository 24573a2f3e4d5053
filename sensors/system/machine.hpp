#pragma once

#include <ergon/bus/machine.hpp>

namespace ergon {

enum class CpuVendor { unknown, intel, amd, arm };

/// What `cpuinfo` says of the first CPU.
struct CpuIdentity {
  CpuVendor vendor = CpuVendor::unknown;
  int family = 0;
  int model = 0;
  int stepping = 0;
  std::string name;
  bool hypervisor = false;
};

[[nodiscard]] CpuIdentity read_cpu_identity(const Roots& roots);

/// Describes the machine. Its power budget is `tdp_watts`, which covers all packages, else the
/// packages' limits in powercap, else that of similar servers with as many hardware threads.
[[nodiscard]] Machine describe_machine(const Roots& roots, std::optional<double> tdp_watts);

} // namespace ergon
