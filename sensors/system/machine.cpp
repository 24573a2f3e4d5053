#include <ergon/sensors/system/machine.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/sensors/energy/powercap.hpp>
#include <ergon/sensors/energy/typical_power.hpp>
#include <ergon/sensors/system/attribute.hpp>
#include <ergon/sensors/system/topology.hpp>

#include <array>
#include <cmath>
#include <fmt/format.h>

namespace ergon {

namespace {

/// The kernel makes each CPU's block as it is read, and the rest would take milliseconds.
std::string first_cpuinfo_block(const Roots& roots) {
  const auto file = open_for_reading(roots.procfs / "cpuinfo");
  constexpr std::size_t longest_block = 1 << 16;
  std::array<char, 2048> part;
  std::string text;
  while (text.find("\n\n") == std::string::npos && text.size() < longest_block) {
    const auto size = ::read(file.number(), part.data(), part.size());
    if (size <= 0)
      break;
    text.append(part.data(), static_cast<std::size_t>(size));
  }
  return text.substr(0, text.find("\n\n"));
}

CpuVendor x86_vendor(std::string_view id) {
  if (id == "AuthenticAMD" || id == "HygonGenuine")
    return CpuVendor::amd;
  return id == "GenuineIntel" ? CpuVendor::intel : CpuVendor::unknown;
}

/// Arm CPUs have no hypervisor flag, so only the firmware's strings tell.
bool firmware_says_guest(const Roots& roots) {
  const auto vendor = read_attribute(roots.sysfs / "class/dmi/id/sys_vendor");
  const auto product = read_attribute(roots.sysfs / "class/dmi/id/product_name");
  const bool cloud = vendor == "Amazon EC2" || product == "Google Compute Engine";
  return vendor == "QEMU" || product.find("Virtual") != std::string::npos ||
         (cloud && product.find("metal") == std::string::npos);
}

std::optional<PowerBudget> powercap_budget(const Roots& roots, CpuVendor vendor) {
  double watts = 0;
  for (const auto& zone : find_powercap_zones(roots, vendor)) {
    if (zone.device != "package")
      continue;
    const auto limit = long_term_watts(zone);
    if (!limit)
      return std::nullopt;
    watts += *limit;
  }
  if (watts == 0)
    return std::nullopt;
  return PowerBudget{std::nullopt, watts, "the long-term power limit in powercap", true};
}

} // namespace

CpuIdentity read_cpu_identity(const Roots& roots) {
  CpuIdentity cpu;
  const auto block = first_cpuinfo_block(roots);
  for (std::string_view rest = block; !rest.empty();) {
    auto line = take_until(rest, '\n');
    const auto key = trim(take_until(line, ':'));
    const auto value = trim(line);
    if (key == "vendor_id")
      cpu.vendor = x86_vendor(value);
    else if (key == "CPU implementer")
      cpu.vendor = CpuVendor::arm;
    else if (key == "cpu family")
      cpu.family = parse_number<int>(value).value_or(0);
    else if (key == "model")
      cpu.model = parse_number<int>(value).value_or(0);
    else if (key == "stepping")
      cpu.stepping = parse_number<int>(value).value_or(0);
    else if (key == "model name")
      cpu.name = value;
    else if (key == "CPU part" && cpu.name.empty())
      cpu.name = fmt::format("Arm CPU, part {}", value);
    else if (key == "flags")
      cpu.hypervisor = value.find("hypervisor") != std::string_view::npos;
  }
  return cpu;
}

Machine describe_machine(const Roots& roots, std::optional<double> tdp_watts) {
  if (tdp_watts && (!std::isfinite(*tdp_watts) || *tdp_watts <= 0))
    throw UsageError{fmt::format("--tdp must be a number of watts above 0, not {}", *tdp_watts)};
  const auto cpu = read_cpu_identity(roots);
  Machine machine{read_topology(roots), cpu.name};
  machine.guest = cpu.vendor == CpuVendor::arm ? firmware_says_guest(roots) : cpu.hypervisor;
  if (tdp_watts)
    machine.budget = {std::nullopt, *tdp_watts, "--tdp", true};
  else if (auto budget = powercap_budget(roots, cpu.vendor))
    machine.budget = std::move(*budget);
  else
    machine.budget = typical_budget(cpu, machine.topology.cpus.size());
  return machine;
}

} // namespace ergon
