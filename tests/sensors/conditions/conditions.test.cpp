#include <ergon/sensors/conditions/conditions.hpp>

#include <ergon/tests/support/support.hpp>

namespace ergon::test {

TEST_CASE("the conditions tell of other work, throttling and the power supply since last read") {
  const Scratch tree;
  const std::string cpu = "sys/devices/system/cpu/cpu1/";
  const std::string supplies = "sys/class/power_supply/";
  tree.write("proc/stat", "cpu  100 0 100 500 0 0 0 0\n");
  tree.write(cpu + "thermal_throttle/package_throttle_count", "41\n");
  tree.write("sys/class/thermal/cooling_device0/type", "Fan\n");
  tree.write("sys/class/thermal/cooling_device0/cur_state", "3\n");
  tree.write("sys/class/thermal/cooling_device1/type", "cpufreq-cpu0\n");
  tree.write("sys/class/thermal/cooling_device1/cur_state", "0\n");
  tree.write(supplies + "AC/online", "1\n");
  tree.write(supplies + "BAT0/status", "Full\n");
  tree.write(supplies + "mouse/scope", "Device\n");
  tree.write(supplies + "mouse/online", "1\n");
  ConditionsProbe probe{{tree.path() / "proc", tree.path() / "sys"}};
  const auto quiet = probe.read();
  CHECK(quiet.background_cpu_seconds <= 0);
  CHECK(!quiet.throttled);
  CHECK(quiet.supply == "mains");
  CHECK(!quiet.supply_changed);

  tree.write("proc/stat", "cpu  10100 0 100 900 0 0 0 0\n");
  tree.write(cpu + "thermal_throttle/package_throttle_count", "42\n");
  tree.write(supplies + "AC/online", "0\n");
  tree.write(supplies + "BAT0/status", "Discharging\n");
  const auto disturbed = probe.read();
  CHECK(disturbed.background_cpu_seconds == doctest::Approx(100).epsilon(0.01));
  CHECK(disturbed.throttled);
  CHECK(disturbed.supply == "battery");
  CHECK(disturbed.supply_changed);

  CHECK(!probe.read().throttled);
  tree.write("sys/class/thermal/cooling_device1/cur_state", "2\n");
  CHECK(probe.read().throttled);
}

TEST_CASE("conditions that a machine does not tell are unknown, and each governor is named once") {
  const Scratch tree;
  const Roots roots{tree.path(), tree.path()};
  const auto conditions = ConditionsProbe{roots}.read();
  CHECK(std::isnan(conditions.background_cpu_seconds));
  CHECK(conditions.supply.empty());
  CHECK(read_governors(roots).empty());
  tree.write("devices/system/cpu/cpu0/cpufreq/scaling_governor", "powersave\n");
  tree.write("devices/system/cpu/cpu1/cpufreq/scaling_governor", "performance\n");
  tree.write("devices/system/cpu/cpu2/cpufreq/scaling_governor", "powersave\n");
  CHECK(read_governors(roots) == "performance,powersave");
}

} // namespace ergon::test
