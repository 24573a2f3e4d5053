#pragma once

#include <ergon/bus/machine.hpp>
#include <ergon/tests/support/support.hpp>

#include <fmt/format.h>

namespace ergon::test {

/// The procfs and sysfs of a machine with two Skylake CPUs and no meter, to which a test adds.
class ScriptedMachine : public Scratch {
public:
  ScriptedMachine() {
    cpu("GenuineIntel", 6, 0x5e);
    write("sys/devices/system/cpu/online", "0-1\n");
  }

  [[nodiscard]] Roots roots() const { return {path() / "proc", path() / "sys"}; }

  void cpu(std::string_view vendor, int family, int model, std::string_view more = "") const {
    write("proc/cpuinfo", fmt::format("processor\t: 0\nvendor_id\t: {}\ncpu family\t: {}\n"
                                      "model\t\t: {}\nmodel name\t: First CPU\n{}\n"
                                      "processor\t: 1\nmodel name\t: Second CPU\n\n",
                                      vendor, family, model, more));
  }

  /// Writes one-line files in a folder of sysfs.
  void attributes(const std::filesystem::path& folder,
                  std::initializer_list<std::pair<const char*, std::string>> files) const {
    for (const auto& [name, value] : files)
      write("sys" / folder / name, value + '\n');
  }

  /// Makes a powercap zone such as "intel-rapl:0", whose counter stands at 0.
  void zone(const std::string& id, const std::string& name, long range_joules = 262'143) const {
    attributes("class/powercap/" + id,
               {{"name", name}, {"max_energy_range_uj", std::to_string(range_joules * 1'000'000)}});
    set_joules(id, 0);
  }

  void set_joules(const std::string& id, long joules) const {
    attributes("class/powercap/" + id, {{"energy_uj", std::to_string(joules * 1'000'000)}});
  }
};

} // namespace ergon::test
