#include <ergon/sensors/energy/meter_set.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/sensors/energy/battery.hpp>
#include <ergon/sensors/energy/external_meter.hpp>
#include <ergon/sensors/energy/hwmon.hpp>
#include <ergon/sensors/energy/rapl.hpp>

#include <algorithm>

namespace ergon {

MeterSet::MeterSet(const EnergySettings& settings) {
  for (const auto& typed : settings.meters) {
    meters.push_back(external_meter(typed, settings.roots));
    if (std::ranges::count(settings.meters, typed) > 1)
      throw UsageError{"the same " + meters.back()->info.device +
                       " meter is given twice, which would double its energy"};
  }
  const auto declared = devices();

  auto found = find_rapl_meters(settings.roots);
  found.push_back(find_acpi_meter(settings.roots));
  found.push_back(find_battery_meter(settings.roots));
  auto gpus = find_gpus(settings.roots, settings.nvml_library);
  std::ranges::move(gpus.meters, std::back_inserter(found));
  gpu_uses = std::move(gpus.uses);
  for (auto& meter : found)
    if (meter && std::ranges::count(declared, meter->info.device) == 0)
      meters.push_back(std::move(meter));
}

void MeterSet::start() const {
  for (const auto& meter : meters)
    meter->start();
  for (const auto& meter : meters)
    meter->await_first_reading();
}

void MeterSet::stop() const {
  for (const auto& meter : meters)
    meter->stop();
}

std::vector<std::string> MeterSet::devices() const {
  std::vector<std::string> names;
  for (const auto& meter : meters)
    if (std::ranges::count(names, meter->info.device) == 0)
      names.push_back(meter->info.device);
  return names;
}

const MeterInfo& MeterSet::info_of(std::string_view device) const {
  const auto rank = [&](const auto& meter) {
    return std::pair{meter->info.device != device, meter->info.problem.empty()};
  };
  return (*std::ranges::min_element(meters, {}, rank))->info;
}

} // namespace ergon
