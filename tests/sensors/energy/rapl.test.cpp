#include <ergon/sensors/energy/rapl.hpp>

#include <ergon/sensors/system/perf_event.hpp>
#include <ergon/tests/sensors/energy/meter_rig.hpp>

#include <poll.h>
#include <sys/fsuid.h>

namespace ergon::test {

namespace {

/// Makes file modes bind this thread, even if it is root's.
struct OrdinaryFileAccess {
  OrdinaryFileAccess() { ::setfsuid(65534); }
  ~OrdinaryFileAccess() { ::setfsuid(::geteuid()); }
};

/// Scripts a power PMU whose events are the kernel's CPU clock, which counts a second as a joule.
bool script_power_pmu(const ScriptedMachine& machine) {
  perf_event_attr clock{};
  clock.type = PERF_TYPE_SOFTWARE;
  if (!open_perf_event(clock, -1, 1, -1)) {
    skip("perf events on a second CPU are not permitted");
    return false;
  }
  machine.attributes("bus/event_source/devices/power", {{"type", "1"},
                                                        {"cpumask", "0-1"},
                                                        {"format/event", "config:0-7"},
                                                        {"events/energy-pkg", "event=0x00"},
                                                        {"events/energy-pkg.scale", "4e-8"},
                                                        {"events/energy-psys", "event=0x00"},
                                                        {"events/energy-psys.scale", "1e-7"}});
  return true;
}

} // namespace

TEST_CASE_FIXTURE(MeterRig, "overlapping zones count each joule once, by socket and in all") {
  const std::vector<std::tuple<std::string, std::string, long>> zones{
      {"intel-rapl:0", "package-0", 50}, {"intel-rapl-mmio:0", "package-0", 51},
      {"intel-rapl:0:0", "core", 30},    {"intel-rapl:0:1", "uncore", 9},
      {"intel-rapl:0:2", "dram", 5},     {"intel-rapl-mmio:0:0", "dram", 6},
      {"intel-rapl:1", "package-1", 20}, {"intel-rapl:1:0", "dram", 3},
      {"intel-rapl:2", "psys", 100},     {"intel-rapl:3", "psys-1", 100}};
  for (const auto& [id, name, joules] : zones)
    zone(id, name);
  start();
  for (const auto& [id, name, joules] : zones)
    set_joules(id, joules);
  tick();
  CHECK(sensor->devices() == Names{"package", "dram", "psys"});
  CHECK(frame.series().size() == 7);
  CHECK(reading("package_joules").value == 70);
  CHECK(reading("package_joules").power_source() == "measured");
  CHECK(reading("package_joules", 0).value == 50);
  CHECK(reading("package_joules", 1).value == 20);
  CHECK(reading("dram_joules").value == 8);
  CHECK(reading("dram_joules", 1).value == 3);
  CHECK(reading("psys_joules").value == 100);
}

TEST_CASE_FIXTURE(MeterRig, "AMD's dies mirror one counter, and Intel's add up") {
  double expected = 80;
  SUBCASE("Intel") {}
  SUBCASE("AMD") {
    cpu("AuthenticAMD", 0x1a, 2);
    expected = 40;
  }
  zone("intel-rapl:0", "package-0-die-0");
  zone("intel-rapl:1", "package-0-die-1");
  start();
  set_joules("intel-rapl:0", 40);
  set_joules("intel-rapl:1", 40);
  tick();
  CHECK(reading("package_joules").value == expected);
  CHECK(reading("package_joules", 0).value == expected);
}

TEST_CASE_FIXTURE(MeterRig, "each zone wraps by its own range") {
  zone("intel-rapl:0", "package-0", 262'143);
  zone("intel-rapl:0:0", "dram", 65'712);
  set_joules("intel-rapl:0", 65'710);
  set_joules("intel-rapl:0:0", 65'710);
  start();
  set_joules("intel-rapl:0", 65'750);
  set_joules("intel-rapl:0:0", 3);
  tick();
  CHECK(reading("package_joules").value == 40);
  CHECK(reading("dram_joules").value == 5);
}

TEST_CASE_FIXTURE(MeterRig, "a timer catches the wraps within one long tick") {
  zone("intel-rapl:0", "package-0", 20);
  start();
  for (long joules = 15; joules <= 90; joules += 15) {
    set_joules("intel-rapl:0", joules % 20);
    pollfd timer{sensor->descriptor(), POLLIN, 0};
    REQUIRE(::poll(&timer, 1, 30'000) == 1);
    sensor->poll(heard);
  }
  tick();
  CHECK(reading("package_joules").value == 90);
}

TEST_CASE_FIXTURE(MeterRig, "monitors at different rates each get all the joules") {
  zone("intel-rapl:0", "package-0");
  start();
  sensor->start(2, {}, heard);
  tick(2);
  set_joules("intel-rapl:0", 10);
  tick();
  CHECK(reading("package_joules").value == 10);

  write("sys/class/powercap/intel-rapl:0/energy_uj", "");
  tick();
  CHECK_FALSE(reading("package_joules").known());
  CHECK(heard.times(Anomaly::meter_reads_failed) == 1);

  set_joules("intel-rapl:0", 25);
  tick();
  CHECK_FALSE(reading("package_joules").known());
  sensor->stop(1);
  set_joules("intel-rapl:0", 99);
  sensor->fill(2, frame = {}, heard);
  CHECK(reading("package_joules").value == 25);
}

TEST_CASE_FIXTURE(MeterRig, "a root-only counter has a remedy, and a new baseline once readable") {
  zone("intel-rapl:0", "package-0");
  zone("intel-rapl:0:0", "dram");
  const auto set_mode = [&](int mode) {
    for (const auto* id : {"intel-rapl:0", "intel-rapl:0:0"})
      permissions(path() / "sys/class/powercap" / id / "energy_uj", std::filesystem::perms(mode));
  };
  set_mode(0200);
  {
    const OrdinaryFileAccess ordinary;
    start();
    tick();
    const auto findings = energy_findings(settings);
    REQUIRE(findings.size() == 2);
    CHECK_FALSE(findings[0].works);
    CHECK(findings[0].remedy.at(2).find("chgrp rapl /sys%p/energy_uj") != std::string::npos);
    CHECK(findings[1].remedy.empty());
  }
  CHECK(sensor->devices() == Names{"package", "dram"});
  CHECK(sensor->readable_devices().empty());
  CHECK(heard.said("energy_uj: Permission denied; run as root, or see `ergon doctor`"));
  CHECK_FALSE(reading("package_joules").known());

  set_mode(0644);
  set_joules("intel-rapl:0", 1000);
  tick();
  CHECK_FALSE(reading("package_joules").known());
  set_joules("intel-rapl:0", 1012);
  tick();
  CHECK(reading("package_joules").value == 12);
  CHECK(sensor->readable_devices() == Names{"package", "dram"});
  CHECK(energy_findings(settings).at(0).detail == "measured by RAPL through powercap");
}

TEST_CASE_FIXTURE(MeterRig, "a machine without RAPL has an empty sensor, and doctor says why") {
  CHECK(EnergySensor{settings}.empty());
  CHECK(energy_findings(settings).at(0).remedy == Names{"sudo modprobe intel_rapl_msr"});
  cpu("GenuineIntel", 6, 0x55, "flags\t: hypervisor\n");
  CHECK(energy_findings(settings).at(0).remedy.empty());
}

TEST_CASE_FIXTURE(MeterRig, "the perf power PMU is read on each die, or once for an AMD package") {
  if (!script_power_pmu(*this))
    return;
  std::size_t package_meters = 2;
  SUBCASE("Intel") {}
  SUBCASE("AMD") {
    cpu("AuthenticAMD", 0x19, 1);
    package_meters = 1;
  }
  CHECK(find_rapl_meters(roots()).size() == package_meters + 1);
  start();
  CHECK(sensor->readable_devices() == Names{"package", "psys"});
  CHECK(comes_to_watts("package", 40.0 * static_cast<double>(package_meters)));
  CHECK(comes_to_watts("psys", 100));
}

TEST_CASE_FIXTURE(MeterRig, "a perf counter that never moves is unknown, not zero") {
  if (!script_power_pmu(*this))
    return;
  attributes("bus/event_source/devices/power",
             {{"events/energy-psys", fmt::format("event={:#x}", int{PERF_COUNT_SW_DUMMY})}});
  start();
  CHECK(comes_to_watts("package", 80));
  CHECK_FALSE(reading("psys_joules").known());
}

TEST_CASE_FIXTURE(MeterRig, "the recorded powercap trees load") {
  for (const auto* name : {"power/kepler-powercap-tree", "power/procfs-fixtures"}) {
    const auto tree = shared_data(name);
    if (!tree)
      return;
    settings.roots.sysfs = *tree / "sys";
    start();
    tick();
    CHECK(find_rapl_meters(settings.roots).size() == 2);
    CHECK(sensor->readable_devices() == Names{"package"});
    CHECK(reading("package_joules", 0).value == 0);
    CHECK(reading("package_joules", 10).value == 0);
  }
}

} // namespace ergon::test
