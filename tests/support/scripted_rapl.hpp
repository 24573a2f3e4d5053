#pragma once

#include <ergon/tests/support/scratch.hpp>

#include <fstream>
#include <thread>

namespace ergon::test {

/// A sysfs whose package and DRAM draw 20 W and 4 W.
class ScriptedRapl {
public:
  ScriptedRapl() {
    for (const auto& [zone, name] : {std::pair{package, "package-0"}, {dram, "dram"}}) {
      sysfs_.write(zone + "name", name);
      sysfs_.write(zone + "max_energy_range_uj", "999999999999");
      sysfs_.write(zone + "energy_uj", "0");
    }
    writer_ = std::jthread{[this](const std::stop_token& stop) { draw_power(stop); }};
  }

  [[nodiscard]] std::string path() const { return sysfs_.path(); }
  [[nodiscard]] std::filesystem::path counter() const {
    return sysfs_.path() / (package + "energy_uj");
  }

private:
  void draw_power(const std::stop_token& stop) const {
    const auto start = std::chrono::steady_clock::now();
    while (!stop.stop_requested()) {
      const auto us = (std::chrono::steady_clock::now() - start) / std::chrono::microseconds{1};
      for (const auto& [zone, watts] : {std::pair{package, 20}, {dram, 4}})
        std::fstream{sysfs_.path() / (zone + "energy_uj")} << us * watts;
      std::this_thread::sleep_for(std::chrono::milliseconds{1});
    }
  }

  inline static const std::string package = "class/powercap/intel-rapl:0/";
  inline static const std::string dram = "class/powercap/intel-rapl:0:0/";
  Scratch sysfs_;
  std::jthread writer_;
};

} // namespace ergon::test
