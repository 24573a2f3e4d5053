#include <ergon/sensors/energy/rapl.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/sensors/energy/energy_counter.hpp>
#include <ergon/sensors/energy/powercap.hpp>
#include <ergon/sensors/events/sysfs_pmu.hpp>
#include <ergon/sensors/system/files.hpp>
#include <ergon/sensors/system/perf_event.hpp>
#include <ergon/sensors/system/topology.hpp>

#include <algorithm>
#include <cerrno>
#include <fmt/format.h>
#include <set>

namespace ergon {

namespace {

/// A plain chmod is lost at the next boot, and opens a side channel to every user.
std::vector<std::string> powercap_remedy() {
  const std::string rule =
      R"(ACTION=="add|change", SUBSYSTEM=="powercap", KERNEL=="intel-rapl*:*", )"
      R"(RUN+="/bin/chgrp rapl /sys%p/energy_uj", RUN+="/bin/chmod g+r /sys%p/energy_uj")";
  return {"sudo groupadd --system --force rapl",
          R"(sudo usermod --append --groups rapl "$USER")",
          "echo '" + rule + "' | sudo tee /etc/udev/rules.d/70-rapl.rules",
          "sudo udevadm control --reload",
          "sudo udevadm trigger --subsystem-match=powercap",
          "newgrp rapl"};
}

class PowercapMeter : public EnergyMeter {
public:
  explicit PowercapMeter(const PowercapZone& zone)
      : EnergyMeter{{zone.device, "RAPL through powercap", zone.package}},
        path_{zone.folder / "energy_uj"},
        counter_{read_number<std::uint64_t>(zone.folder / "max_energy_range_uj").value_or(0)} {
    if (open())
      return;
    const int reason = errno;
    info.problem = with_errno("cannot read " + path_.string(), reason);
    if (reason == EACCES)
      info.remedy = powercap_remedy();
  }

  Tally read(double now_seconds, Diagnostics& diagnostics) override {
    const bool answered = (file_ || open()) && read_again(file_, text_);
    if (const auto microjoules = answered ? parse_number<std::uint64_t>(text_) : std::nullopt)
      return counter_.update(*microjoules, now_seconds);
    if (info.problem.empty())
      diagnostics.count(Anomaly::meter_reads_failed, 1);
    // A zone is made anew when its package comes back online or its driver is reloaded.
    file_ = {};
    return {};
  }

  [[nodiscard]] std::optional<double> safe_seconds() const override {
    return counter_.safe_seconds();
  }

private:
  bool open() {
    file_ = open_for_reading(path_);
    if (file_)
      info.problem.clear();
    return static_cast<bool>(file_);
  }

  std::filesystem::path path_;
  EnergyCounter counter_;
  Descriptor file_;
  std::string text_;
};

/// The kernel unwraps these counters itself.
class PerfEnergyMeter : public EnergyMeter {
public:
  PerfEnergyMeter(MeterInfo about, perf_event_attr attributes, int cpu, double joules_per_count)
      : EnergyMeter{std::move(about)}, joules_per_count_{joules_per_count} {
    event_ = open_perf_event(attributes, -1, cpu, -1);
    if (const int reason = errno; !event_) {
      info.problem = with_errno("cannot open the perf power PMU", reason);
      info.remedy = {"sudo modprobe intel_rapl_msr"};
    }
  }

  Tally read(double now_seconds, Diagnostics& diagnostics) override {
    if (!event_)
      return {};
    // Some firmware and hypervisors offer a counter that never moves.
    constexpr double longest_standstill_seconds = 0.02;
    std::uint64_t count = 0;
    if (::read(event_.number(), &count, sizeof count) == sizeof count &&
        (count > 0 || now_seconds < opened_seconds_ + longest_standstill_seconds))
      return {static_cast<double>(count) * joules_per_count_};
    diagnostics.count(Anomaly::meter_reads_failed, 1);
    return {};
  }

private:
  double joules_per_count_;
  double opened_seconds_ = monotonic_seconds();
  Descriptor event_;
};

/// The PMU names one CPU of each die.
std::vector<Cpu> rapl_reader_cpus(const Roots& roots, const std::filesystem::path& pmu,
                                  CpuVendor vendor) {
  const auto mask = parse_cpu_list(read_file(pmu / "cpumask").value_or(""));
  std::vector<Cpu> readers;
  std::set<int> packages;
  for (const auto& cpu : read_topology(roots).cpus)
    if (std::ranges::count(mask, cpu.id) > 0 &&
        (packages.insert(cpu.package).second || vendor != CpuVendor::amd))
      readers.push_back(cpu);
  return readers;
}

EnergyMeters perf_energy_meters(const Roots& roots, CpuVendor vendor) {
  const auto pmu = pmu_folder(roots, "power");
  EnergyMeters meters;
  // Guests often have the PMU with nothing but a dead psys event.
  if (!read_file(pmu / "events/energy-pkg"))
    return meters;
  const auto readers = rapl_reader_cpus(roots, pmu, vendor);
  for (const auto& [device, event] :
       {std::pair{"package", "pkg"}, {"dram", "ram"}, {"psys", "psys"}}) {
    const auto name = std::string{"energy-"} + event;
    const auto encoding = encode_sysfs_event(roots, "power", name);
    const auto scale = read_number<double>(pmu / "events" / (name + ".scale"));
    if (!encoding || !scale)
      continue;
    const bool platform = std::string_view{device} == "psys";
    for (const auto& cpu : readers) {
      meters.push_back(std::make_unique<PerfEnergyMeter>(
          MeterInfo{device, "RAPL through the perf power PMU", platform ? -1 : cpu.package},
          encoding->attributes, cpu.id, *scale));
      if (platform)
        break;
    }
  }
  return meters;
}

bool all_readable(const EnergyMeters& meters) {
  return !meters.empty() &&
         std::ranges::all_of(meters, [](const auto& meter) { return meter->info.problem.empty(); });
}

} // namespace

EnergyMeters find_rapl_meters(const Roots& roots) {
  const auto vendor = read_cpu_identity(roots).vendor;
  EnergyMeters powercap;
  for (const auto& zone : find_powercap_zones(roots, vendor))
    powercap.push_back(std::make_unique<PowercapMeter>(zone));
  if (all_readable(powercap))
    return powercap;
  auto perf = perf_energy_meters(roots, vendor);
  return all_readable(perf) || powercap.empty() ? std::move(perf) : std::move(powercap);
}

} // namespace ergon
