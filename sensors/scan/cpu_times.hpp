#pragma once

#include <ergon/bus/descriptor.hpp>

#include <filesystem>
#include <optional>
#include <vector>

namespace ergon {

/// What /proc/stat says of the CPUs since boot.
struct CpuTimes {
  double busy_ns = 0;  ///< Leaves out waiting for I/O, and the time that a hypervisor took.
  double taken_ns = 0; ///< By a hypervisor or by interrupts, perhaps from a task that was running.
  std::optional<double> switches;
  std::vector<std::pair<int, double>> busy_ns_by_cpu;
};

class CpuTimesFile {
public:
  explicit CpuTimesFile(const std::filesystem::path& procfs);

  [[nodiscard]] std::optional<CpuTimes> read();

private:
  Descriptor file_;
  std::string text_;
};

} // namespace ergon
