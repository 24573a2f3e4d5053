#include <ergon/app/experiments/live_calibration.hpp>

#include <ergon/actors/commands/loads.hpp>
#include <ergon/actors/meter.hpp>
#include <ergon/app/experiments/pause.hpp>
#include <ergon/app/progress.hpp>
#include <ergon/bus/error.hpp>
#include <ergon/formulas/power/energy.hpp>
#include <ergon/sensors/energy/energy_sensor.hpp>
#include <ergon/sensors/events/counter_plan.hpp>

#include <algorithm>
#include <atomic>

namespace ergon::app {

namespace {

using namespace std::chrono_literals;

constexpr auto calibration_remedy =
    "Give --meter package=SOURCE or --meter wall=SOURCE, see `ergon doctor` for RAPL, or calibrate "
    "from a recording: ergon calibrate FILE -o MODEL";

bool has_learnable_reading(const Frame& frame) {
  return std::ranges::any_of(learnable_devices, [&](std::string_view device) {
    return read_joules(frame, reading_name(device)) >= 0;
  });
}

MonitorSettings calibration_settings(const MeterSettings& machine, Progress& progress) {
  const bool counters = machine.backend != "procfs" && has_hardware_counters(machine.roots);
  return {.targets = {Target::all()},
          .events = std::vector<std::string>{},
          .period = 0s,
          .power = {.off = true},
          .reporter_needs = Calibrator::needs(counters),
          .on_notice = [&progress](const std::string& text) { progress.notice(text); }};
}

/// Rests until a first reading comes, which can take a slow meter some seconds.
int await_reading(const std::atomic<bool>& has_read, Monitor& monitor, Signals& signals) {
  for (auto waited = 0ms; !has_read; waited += 100ms) {
    if (waited >= 5s)
      throw Error{std::string{"the meter gave no reading in 5 s (a battery gives them only while "
                              "it discharges). "} +
                  calibration_remedy};
    monitor.tick();
    if (const int signal = pause_for(100ms, signals))
      return signal;
  }
  return 0;
}

} // namespace

bool has_cpu_meter(const MeterSettings& machine) {
  const auto devices = EnergySensor{{machine.roots, machine.meters}}.readable_devices();
  return std::ranges::find_first_of(devices, learnable_devices) != devices.end();
}

int sample_under_loads(Calibrator& calibrator, const MeterSettings& machine,
                       std::chrono::nanoseconds duration, Signals& signals) {
  if (!has_cpu_meter(machine))
    throw Error{std::string{"calibration needs a meter, and none can be read here. "} +
                calibration_remedy};
  Progress progress;
  std::atomic<bool> has_read = false;
  Meter meter{machine};
  auto monitor = meter.monitor(calibration_settings(machine, progress));
  monitor.on_frame([&](const Frame& frame) {
    calibrator.add(frame);
    has_read = has_read || has_learnable_reading(frame);
  });
  if (const int signal = await_reading(has_read, monitor, signals))
    return signal;

  const auto steps = calibration_steps(std::thread::hardware_concurrency());
  const auto period = std::clamp<std::chrono::nanoseconds>(duration / 240, 100ms, 1s);
  const auto ticks = static_cast<std::size_t>(duration / period);
  LoadRunner loads;
  LoadStep running;
  for (std::size_t tick = 0; tick < ticks; ++tick) {
    if (const auto& step = steps[tick * steps.size() / ticks]; step != running)
      loads.start(running = step);
    progress.show(static_cast<double>(tick) / static_cast<double>(ticks), running.name());
    if (const int signal = pause_for(period, signals))
      return signal;
    monitor.tick();
  }
  monitor.stop();
  return 0;
}

} // namespace ergon::app
