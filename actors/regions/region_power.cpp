#include <ergon/actors/regions/region_power.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/formulas/power/energy.hpp>
#include <ergon/sensors/energy/energy_sensor.hpp>
#include <ergon/sensors/system/machine.hpp>

#include <algorithm>

namespace ergon {

RegionPower::RegionPower(const RegionSettings& settings, bool hardware_counters) {
  using namespace std::chrono_literals;
  const auto& meter = settings.meter;
  resolution = settings.resolution.value_or(meter.meters.empty() ? 200ms : 2000ms);
  if (resolution < 4ms)
    throw UsageError{"the resolution of regions must be at least 4 ms"};

  PowerInputs inputs{describe_machine(meter.roots, meter.tdp_watts), true,
                     EnergySensor{{meter.roots, meter.meters}}.readable_devices(),
                     hardware_counters};
  const bool metered = std::ranges::count(inputs.metered, package_device) > 0;
  const auto built_in = power_formula_names();
  const bool custom = std::ranges::count(built_in, settings.power.formula) == 0;
  if (!custom && !(settings.custom.expressions.empty() && settings.custom.formulas.empty()))
    throw UsageError{"a region has no values, so a custom formula can only give its joules; name "
                     "it as the formula"};
  // The monitor refuses a name that is no custom formula's either.
  const auto name = custom ? "" : choose_power_formula(settings.power, inputs).name;
  const bool shares = name == "learned" || name == "share";
  from_monitor = (shares && metered) || custom || name == "dvfs" || name == "cycles";
  // A region of the process has ticks of its own, so only a meter limits it.
  if (settings.scope == Scope::process && !shares)
    resolution = {};

  auto power = settings.power;
  const bool modelled = name == "learned" && power.model &&
                        power.model->learned.contains(std::string{package_device});
  if ((shares || from_monitor) && !modelled)
    power = {"estimate", power.model};
  inputs.metered.clear();
  estimate = choose_power_formula(power, inputs);
}

RegionEstimator::RegionEstimator(const PowerChoice& choice, std::span<const std::string> events)
    : formula_{choice.make()} {
  for (const auto& event : events)
    frame_.add(make_column({Section::counter, event}));
  frame_.add(make_column({Section::field, std::string{columns::cpu_seconds}, "s"}));
}

Figure RegionEstimator::joules(const Cost& cost, Diagnostics& diagnostics) {
  auto series = frame_.series().begin();
  for (const auto& count : cost.counts())
    series++->figures[targets_row] = count;
  series->figures[targets_row] = cost.cpu_seconds;
  frame_.tick.interval_ns = static_cast<std::int64_t>(cost.wall_seconds * 1e9) + 1;
  formula_->apply(frame_, diagnostics);
  return frame_.at(targets_row, Section::field, columns::joules);
}

Figure share_of_process(Figure process_joules, Figure process_cpu_seconds,
                        Figure region_cpu_seconds) {
  const double part =
      region_cpu_seconds.value == 0 ? 0 : region_cpu_seconds.value / process_cpu_seconds.value;
  return part <= 2 ? Figure{process_joules.value * part, process_joules.marks} : Figure{};
}

} // namespace ergon
