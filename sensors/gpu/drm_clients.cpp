#include <ergon/sensors/gpu/drm_clients.hpp>

#include <ergon/sensors/system/files.hpp>

#include <algorithm>
#include <bit>
#include <cerrno>

namespace ergon {

DrmClients::DrmClients(std::filesystem::path procfs, std::vector<std::string> pci_addresses)
    : procfs_{std::move(procfs)}, pci_addresses_{std::move(pci_addresses)} {}

void DrmClients::search(int pid, Process& process) const {
  const auto folder = procfs_ / std::to_string(pid);
  process.hidden = ::access((folder / "fd").c_str(), R_OK) != 0 && errno == EACCES;
  process.fdinfo_files.clear();
  for (const auto& number : list_directory(folder / "fd")) {
    std::error_code closed;
    if (read_symlink(folder / "fd" / number, closed).native().starts_with("/dev/dri/"))
      process.fdinfo_files.push_back(folder / "fdinfo" / number);
  }
}

void DrmClients::update_processes() {
  constexpr std::uint64_t most_samples_between_searches = 32;
  std::map<int, Process> alive;
  for (const auto& name : list_directory(procfs_))
    if (const auto pid = parse_number<int>(name)) {
      auto& process = alive[*pid] = std::move(processes_[*pid]);
      const auto age = ++process.samples;
      if (std::has_single_bit(age) || age % most_samples_between_searches == 0)
        search(*pid, process);
    }
  processes_ = std::move(alive);
}

void DrmClients::read_client(int pid, const std::filesystem::path& file, double now_seconds,
                             Clients& clients) const {
  const auto text = read_file(file).value_or("");
  auto gpu = pci_addresses_.end();
  std::optional<std::uint64_t> id;
  Client by_time{pid, 0, now_seconds * 1e9};
  Client by_cycles{pid};
  for (std::string_view rest = text; !rest.empty();) {
    auto line = take_until(rest, '\n');
    const auto key = take_until(line, ':');
    const auto value = take_word(line);
    const double number = parse_number<double>(value).value_or(0);
    if (key == "drm-pdev")
      gpu = std::ranges::find(pci_addresses_, value);
    else if (key == "drm-client-id")
      id = parse_number<std::uint64_t>(value);
    else if (key.starts_with("drm-engine-") && !key.starts_with("drm-engine-capacity-"))
      by_time.busy += number;
    else if (key.starts_with("drm-cycles-"))
      by_cycles.busy += number;
    else if (key.starts_with("drm-total-cycles-"))
      by_cycles.clock = number;
  }
  // Of the processes that share a client the last wins, since it was usually handed down to it.
  if (id && gpu != pci_addresses_.end())
    clients[{gpu - pci_addresses_.begin(), *id}] = by_cycles.clock > 0 ? by_cycles : by_time;
}

std::vector<GpuUse> DrmClients::sample(double now_seconds) {
  update_processes();
  Clients clients;
  bool partial = false;
  for (const auto& [pid, process] : processes_) {
    partial = partial || process.hidden;
    for (const auto& file : process.fdinfo_files)
      read_client(pid, file, now_seconds, clients);
  }
  std::vector<GpuUse> uses(pci_addresses_.size(), {{}, partial});
  for (auto& [key, client] : clients) {
    const auto found = clients_.find(key);
    if (found == clients_.end())
      continue;
    const auto& before = found->second;
    // The kernel allows a busy time to dip, and asks readers to keep the larger one.
    client.busy = std::max(client.busy, before.busy);
    if (client.busy > before.busy && client.clock > before.clock)
      uses[key.first].share_of_pid[client.pid] +=
          (client.busy - before.busy) / (client.clock - before.clock);
  }
  clients_ = std::move(clients);
  return uses;
}

} // namespace ergon
