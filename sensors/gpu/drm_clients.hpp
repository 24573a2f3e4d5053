#pragma once

#include <ergon/sensors/gpu/gpu_use.hpp>

#include <cstdint>
#include <filesystem>

namespace ergon {

/// Finds who uses some GPUs from the busy times in /proc/PID/fdinfo. Searching all descriptors is
/// costly, and most programs open a GPU early, so a process is searched ever more rarely as it
/// ages.
class DrmClients {
public:
  DrmClients(std::filesystem::path procfs, std::vector<std::string> pci_addresses);

  /// Returns each GPU's use since the previous call.
  [[nodiscard]] std::vector<GpuUse> sample(double now_seconds);

private:
  struct Process {
    std::uint64_t samples = 0;
    bool hidden = false;
    std::vector<std::filesystem::path> fdinfo_files;
  };

  /// One open GPU context, which several descriptors and processes may share.
  struct Client {
    int pid = 0;
    double busy = 0;
    double clock = 0; ///< In the unit of `busy`: nanoseconds or the GPU's cycles.
  };

  using Clients = std::map<std::pair<std::size_t, std::uint64_t>, Client>; ///< By GPU and id.

  void update_processes();
  void search(int pid, Process& process) const;
  void read_client(int pid, const std::filesystem::path& file, double now_seconds,
                   Clients& clients) const;

  std::filesystem::path procfs_;
  std::vector<std::string> pci_addresses_;
  std::map<int, Process> processes_;
  Clients clients_;
};

} // namespace ergon
