#include <ergon/sensors/conditions/conditions.hpp>

#include <ergon/sensors/system/attribute.hpp>
#include <ergon/sensors/system/clocks.hpp>

#include <algorithm>
#include <fmt/format.h>
#include <set>
#include <sys/resource.h>
#include <utility>

namespace ergon {

namespace {

/// Returns the files of one name that the folders within a folder have.
std::vector<std::filesystem::path> files_in_each(const std::filesystem::path& folder,
                                                 const std::filesystem::path& name) {
  std::vector<std::filesystem::path> files;
  for (const auto& entry : list_directory(folder))
    if (std::error_code error; std::filesystem::exists(folder / entry / name, error))
      files.push_back(folder / entry / name);
  return files;
}

/// Fans are cooling devices too, but slow nothing.
bool slows_cpus(const std::string& cooling_type) {
  return cooling_type == "Processor" || cooling_type == "intel_powerclamp" ||
         cooling_type.find("cpufreq") != std::string::npos;
}

double own_cpu_seconds() {
  double seconds = 0;
  for (const int who : {RUSAGE_SELF, RUSAGE_CHILDREN}) {
    rusage used{};
    ::getrusage(who, &used);
    for (const auto& time : {used.ru_utime, used.ru_stime})
      seconds += static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
  }
  return seconds;
}

} // namespace

ConditionsProbe::ConditionsProbe(const Roots& roots)
    : cpu_times_{roots.procfs}, supplies_{roots.sysfs / "class/power_supply"} {
  for (const auto& folder : files_in_each(roots.sysfs / "devices/system/cpu", "thermal_throttle"))
    for (const auto* name : {"core_throttle_count", "package_throttle_count"})
      throttle_counts_.push_back(folder / name);
  for (const auto& state : files_in_each(roots.sysfs / "class/thermal", "cur_state"))
    if (slows_cpus(read_attribute(state.parent_path() / "type")))
      cooling_states_.push_back(state);
  totals_ = read_totals();
}

std::string ConditionsProbe::read_supply() const {
  std::string supply;
  for (const auto& name : list_directory(supplies_)) {
    const auto folder = supplies_ / name;
    if (read_attribute(folder / "scope") == "Device")
      continue;
    if (read_number<int>(folder / "online") > 0)
      return "mains";
    if (const auto status = read_attribute(folder / "status"); status == "Discharging")
      supply = "battery";
    else if (!status.empty() && supply.empty())
      supply = "mains";
  }
  return supply;
}

ConditionsProbe::Totals ConditionsProbe::read_totals() {
  const auto times = cpu_times_.read();
  Totals totals{monotonic_seconds(), times ? times->busy_ns / 1e9 - own_cpu_seconds() : NAN, 0,
                read_supply()};
  for (const auto& file : throttle_counts_)
    totals.throttlings += read_number<double>(file).value_or(0);
  return totals;
}

Conditions ConditionsProbe::read() {
  const auto before = std::exchange(totals_, read_totals());
  const bool cooling = std::ranges::any_of(
      cooling_states_, [](const auto& file) { return read_number<int>(file) > 0; });
  return {totals_.seconds - before.seconds,
          totals_.background_cpu_seconds - before.background_cpu_seconds,
          cooling || totals_.throttlings > before.throttlings, totals_.supply,
          totals_.supply != before.supply};
}

std::string read_governors(const Roots& roots) {
  std::set<std::string> names;
  for (const auto& file :
       files_in_each(roots.sysfs / "devices/system/cpu", "cpufreq/scaling_governor"))
    names.insert(read_attribute(file));
  names.erase("");
  return fmt::to_string(fmt::join(names, ","));
}

std::string read_kernel_release(const Roots& roots) {
  return read_attribute(roots.procfs / "sys/kernel/osrelease");
}

} // namespace ergon
