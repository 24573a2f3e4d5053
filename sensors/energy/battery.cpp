#include <ergon/sensors/energy/battery.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/sensors/energy/background_meter.hpp>
#include <ergon/sensors/system/attribute.hpp>

#include <cmath>

namespace ergon {

namespace {

/// Drivers differ on the sign of a discharging current.
double discharge_watts(const std::filesystem::path& battery) {
  if (const auto microwatts = read_number<double>(battery / "power_now"))
    return std::abs(*microwatts) / 1e6;
  const auto microamps = read_number<double>(battery / "current_now");
  const auto microvolts = read_number<double>(battery / "voltage_now");
  if (!microamps || !microvolts)
    throw Error{battery.string() + " gives neither its power nor its current and voltage"};
  return std::abs(*microamps * *microvolts) / 1e12;
}

} // namespace

std::unique_ptr<EnergyMeter> find_battery_meter(const Roots& roots) {
  const auto supplies = roots.sysfs / "class/power_supply";
  std::vector<std::filesystem::path> batteries;
  // The batteries of mice and headsets have the scope Device.
  for (const auto& name : list_directory(supplies))
    if (read_attribute(supplies / name / "type") == "Battery" &&
        read_attribute(supplies / name / "scope") != "Device")
      batteries.push_back(supplies / name);
  if (batteries.empty())
    return nullptr;

  auto step = [batteries](PowerFeed& feed, const StopSignal&) {
    double watts = 0;
    for (const auto& battery : batteries)
      if (read_attribute(battery / "status") == "Discharging")
        watts += discharge_watts(battery);
    if (watts > 0)
      feed.set_watts(watts, monotonic_seconds());
    else
      feed.rest();
  };
  return std::make_unique<BackgroundMeter>(MeterInfo{"battery", "power_supply, while discharging"},
                                           Sampler{std::move(step)});
}

} // namespace ergon
