#include <ergon/sensors/system/machine.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/tests/sensors/system/scripted_machine.hpp>

namespace ergon::test {

namespace {

void limit_zone(const ScriptedMachine& machine, const std::string& id, const std::string& name,
                long limit_watts, long max_watts) {
  machine.zone(id, name);
  machine.attributes("class/powercap/" + id,
                     {{"constraint_0_name", "short_term"},
                      {"constraint_0_power_limit_uw", "1000000"},
                      {"constraint_1_name", "long_term"},
                      {"constraint_1_power_limit_uw", std::to_string(limit_watts * 1'000'000)},
                      {"constraint_1_max_power_uw", std::to_string(max_watts * 1'000'000)}});
}

} // namespace

TEST_CASE("the budget sums each package's smaller non-zero limit, once") {
  const ScriptedMachine machine;
  limit_zone(machine, "intel-rapl:0", "package-0", 200, 15);
  limit_zone(machine, "intel-rapl-mmio:0", "package-0", 28, 28);
  limit_zone(machine, "intel-rapl:0:0", "dram", 10, 10);
  limit_zone(machine, "intel-rapl:1", "package-1", 65, 0);
  limit_zone(machine, "intel-rapl:2", "psys", 500, 500);
  const auto budget = describe_machine(machine.roots(), {}).budget;
  CHECK(budget.max_watts == 80);
  CHECK(budget.rated);
  CHECK_FALSE(budget.idle_watts);

  const auto typed = describe_machine(machine.roots(), 95).budget;
  CHECK(typed.max_watts == 95);
  CHECK(typed.origin == "--tdp");
  CHECK_THROWS_AS((void)describe_machine(machine.roots(), 0), UsageError);
}

TEST_CASE("without limits the budget is that of similar servers") {
  const ScriptedMachine machine;
  machine.zone("intel-rapl:0", "package-0");
  const auto described = describe_machine(machine.roots(), {});
  CHECK(described.cpu_model == "First CPU");
  CHECK_FALSE(described.guest);
  CHECK_FALSE(described.budget.rated);
  CHECK(described.budget.idle_watts == 2 * 0.6446);
  CHECK(described.budget.max_watts == 2 * 4.1934);
  CHECK(described.budget.origin ==
        "Cloud Carbon Footprint's figures for 2 hardware threads of Skylake servers");

  const auto origin = [&] { return describe_machine(machine.roots(), {}).budget.origin; };
  machine.cpu("GenuineIntel", 6, 0x55, "stepping\t: 7\n");
  CHECK(origin().ends_with("Cascade Lake servers"));
  machine.cpu("AuthenticAMD", 0x17, 0x31);
  CHECK(origin().ends_with("EPYC 2nd Gen servers"));
  machine.cpu("AuthenticAMD", 0x19, 0x11);
  CHECK(origin().ends_with("EPYC 3rd Gen servers, as it has none for this CPU"));
  machine.write("proc/cpuinfo", "processor\t: 0\nCPU implementer\t: 0x41\nCPU part\t: 0xd40\n");
  CHECK(origin().ends_with("Graviton2 servers, as it has none for this CPU"));
}

TEST_CASE("a guest is known by its CPU's flags, or on Arm by its firmware") {
  const ScriptedMachine machine;
  machine.cpu("AuthenticAMD", 0x19, 1, "flags\t\t: fpu hypervisor sse\n");
  CHECK(describe_machine(machine.roots(), {}).guest);
  machine.write("proc/cpuinfo", "CPU implementer\t: 0x41\n");
  machine.attributes("class/dmi/id", {{"sys_vendor", "Amazon EC2"}, {"product_name", "c7g.large"}});
  CHECK(describe_machine(machine.roots(), {}).guest);
  machine.attributes("class/dmi/id", {{"product_name", "c7g.metal"}});
  CHECK_FALSE(describe_machine(machine.roots(), {}).guest);
}

TEST_CASE("the procfs project's tree has two packages of 95 W") {
  const auto tree = shared_data("power/procfs-fixtures");
  if (!tree)
    return;
  const auto machine = describe_machine({*tree / "proc", *tree / "sys"}, {});
  CHECK(machine.cpu_model == "Intel(R) Core(TM) i7-8650U CPU @ 1.90GHz");
  CHECK(machine.budget.max_watts == 190);
}

} // namespace ergon::test
