#include <ergon/sensors/energy/energy_sensor.hpp>

#include <ergon/sensors/system/machine.hpp>

#include <algorithm>
#include <cmath>

namespace ergon {

namespace {

struct FirstNotice : Diagnostics {
  void count(Anomaly /*anomaly*/, std::uint64_t /*times*/) override {}
  void notice(const std::string& said) override {
    if (text.empty())
      text = said;
  }

  std::string text;
};

Finding device_finding(const MeterSet& set, const std::string& device) {
  const auto subject = device + " energy";
  const auto& info = set.info_of(device);
  if (!info.problem.empty())
    return {subject, false, info.problem, info.remedy};
  for (const auto& meter : set.meters) {
    FirstNotice heard;
    if (meter->info.device == device && std::isnan(meter->read(monotonic_seconds(), heard).total))
      return {subject, false,
              heard.text.empty() ? "no reading at present from " + info.source : heard.text};
  }
  return {subject, true, "measured by " + info.source};
}

Finding missing_package_finding(const Roots& roots) {
  const auto cpu = read_cpu_identity(roots);
  const bool has_rapl = cpu.vendor == CpuVendor::intel || cpu.vendor == CpuVendor::amd;
  if (has_rapl && !cpu.hypervisor)
    return {"package energy",
            false,
            "estimated, since the kernel shows no RAPL counters",
            {"sudo modprobe intel_rapl_msr"}};
  return {"package energy", false,
          std::string{"estimated, since this "} + (cpu.hypervisor ? "virtual machine" : "CPU") +
              " has no RAPL counters; --meter adds a meter, and --tdp improves the estimate"};
}

} // namespace

std::vector<Finding> energy_findings(const EnergySettings& settings) {
  const MeterSet set{settings};
  set.start();
  const auto devices = set.devices();
  std::vector<Finding> findings;
  if (std::ranges::count(devices, "package") == 0)
    findings.push_back(missing_package_finding(settings.roots));
  for (const auto& device : devices) {
    auto finding = device_finding(set, device);
    // One fix opens all of RAPL's zones.
    if (std::ranges::count(findings, finding.remedy, &Finding::remedy) > 0)
      finding.remedy.clear();
    findings.push_back(std::move(finding));
  }
  return findings;
}

} // namespace ergon
