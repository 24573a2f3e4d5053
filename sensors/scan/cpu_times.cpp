#include <ergon/sensors/scan/cpu_times.hpp>

#include <ergon/sensors/system/files.hpp>
#include <ergon/sensors/tasks/procfs.hpp>

namespace ergon {

CpuTimesFile::CpuTimesFile(const std::filesystem::path& procfs)
    : file_{open_for_reading(procfs / "stat")} {}

std::optional<CpuTimes> CpuTimesFile::read() {
  if (!file_ || !read_again(file_, text_) || !text_.starts_with("cpu "))
    return std::nullopt;
  CpuTimes times;
  for (std::string_view rest = text_; !rest.empty();) {
    auto line = take_until(rest, '\n');
    const auto key = take_word(line);
    if (key == "ctxt")
      times.switches = parse_number<double>(line);
    if (!key.starts_with("cpu"))
      continue;
    std::array<double, 8> ns{};
    for (auto& field : ns)
      field = parse_number<double>(take_word(line)).value_or(0) * clock_tick_ns();
    const auto [user, nice, system, idle, iowait, irq, softirq, steal] = ns;
    const double busy_ns = user + nice + system + irq + softirq;
    if (const auto cpu = parse_number<int>(key.substr(3))) {
      times.busy_ns_by_cpu.emplace_back(*cpu, busy_ns);
    } else {
      times.busy_ns = busy_ns;
      times.taken_ns = irq + softirq + steal;
    }
  }
  return times;
}

} // namespace ergon
