#include <ergon/sensors/energy/hwmon.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/tests/sensors/energy/meter_rig.hpp>

namespace ergon::test {

TEST_CASE_FIXTURE(MeterRig, "ACPI's power meter is the wall's") {
  attributes("class/hwmon/hwmon0", {{"name", "coretemp"}, {"temp1_input", "40000"}});
  attributes("class/hwmon/hwmon1/device", {{"name", "power_meter"},
                                           {"power1_average", "212000000"},
                                           {"power1_average_interval", "1000"}});
  start();
  CHECK(sensor->devices() == Names{"wall"});
  CHECK(comes_to_watts("wall", 212));
}

TEST_CASE_FIXTURE(MeterRig, "a hwmon channel is chosen by name or label, and never guessed") {
  attributes("class/hwmon/hwmon2", {{"name", "ina3221"},
                                    {"power1_input", "5000000"},
                                    {"energy2_input", "1000000"},
                                    {"energy2_label", "CPU rail"}});
  CHECK_THROWS_WITH_AS(start({"package=hwmon:ina3221"}),
                       doctest::Contains{"hwmon:hwmon2/energy2, hwmon:hwmon2/power1"}, UsageError);
  CHECK_THROWS_WITH(start({"package=hwmon:ina3212"}), doctest::Contains{"did you mean 'ina3221'"});
  start({"package=hwmon:ina3221/CPU rail", "dram=hwmon:hwmon2/power1"});
  REQUIRE(comes_to_watts("dram", 5));
  CHECK(reading("package_joules").value == 0);
  attributes("class/hwmon/hwmon2", {{"energy2_input", "8500000"}});
  CHECK(comes_to_joules("package", 7.5));
}

TEST_CASE_FIXTURE(MeterRig, "batteries count only while they discharge") {
  attributes("class/power_supply/BAT0",
             {{"type", "Battery"}, {"status", "Discharging"}, {"power_now", "9000000"}});
  attributes("class/power_supply/BAT1", {{"type", "Battery"},
                                         {"status", "Discharging"},
                                         {"current_now", "-500000"},
                                         {"voltage_now", "12000000"}});
  attributes("class/power_supply/mouse", {{"type", "Battery"},
                                          {"scope", "Device"},
                                          {"status", "Discharging"},
                                          {"power_now", "1000000"}});
  start();
  CHECK(comes_to_watts("battery", 15));
  const auto failures = heard.times(Anomaly::meter_reads_failed);
  attributes("class/power_supply", {{"BAT0/status", "Charging"}, {"BAT1/status", "Full"}});
  CHECK(eventually([&] {
    tick();
    return !reading("battery_joules").known();
  }));
  CHECK(heard.times(Anomaly::meter_reads_failed) == failures);
}

} // namespace ergon::test
