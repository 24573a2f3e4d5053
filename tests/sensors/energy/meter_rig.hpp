#pragma once

#include <ergon/sensors/energy/energy_sensor.hpp>
#include <ergon/tests/sensors/system/scripted_machine.hpp>

namespace ergon::test {

/// An energy sensor on a scripted machine, with monitor 1 started.
struct MeterRig : ScriptedMachine {
  EnergySettings settings{roots(), {}, ""};
  Heard heard;
  std::optional<EnergySensor> sensor;
  Frame frame;

  void start(std::vector<std::string> meters = {}) {
    settings.meters = std::move(meters);
    sensor.emplace(settings);
    sensor->start(1, {}, heard);
    tick();
  }

  void tick(MonitorId monitor = 1) {
    frame = {};
    sensor->read({}, heard);
    sensor->fill(monitor, frame, heard);
  }

  /// Returns a reading of the last tick, whose column must exist.
  [[nodiscard]] Figure reading(const std::string& name, int package = -1, int core = -1) const {
    for (const auto& [column, figures] : frame.series())
      if (column->section == Section::reading && column->name == name &&
          column->package == package && column->core == core)
        return figures[machine_row];
    FAIL("no column " << name);
    return {};
  }

  /// Waits for a tick whose joules are these watts times its length. That length is known only to
  /// lie between two bounds, so it waits for a tick that has them within 1% of each other.
  [[nodiscard]] bool comes_to_watts(const std::string& device, double watts) {
    double before_last = no_reading;
    double after_last = no_reading;
    std::chrono::milliseconds pause{10};
    return eventually([&] {
      std::this_thread::sleep_for(pause += pause / 3);
      const double before = monotonic_seconds();
      sensor->read({}, heard);
      const double after = monotonic_seconds();
      sensor->fill(1, frame = {}, heard);
      const double longest = after - std::exchange(before_last, before);
      const double shortest = before - std::exchange(after_last, after);
      const double joules = reading(device + "_joules").value;
      return longest < shortest * 1.01 && joules >= watts * shortest && joules <= watts * longest;
    });
  }

  /// Waits until the ticks from now on have brought exactly these joules.
  [[nodiscard]] bool comes_to_joules(const std::string& device, double joules) {
    double total = 0;
    return eventually([&] {
      tick();
      total += reading(device + "_joules").value;
      return std::abs(total - joules) < 1e-9;
    });
  }

  [[nodiscard]] bool comes_to_say(std::string_view text) {
    return eventually([&] {
      tick();
      return heard.said(text);
    });
  }
};

using Names = std::vector<std::string>;

} // namespace ergon::test
