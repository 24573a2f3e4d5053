#include <ergon/sensors/energy/powercap.hpp>

#include <ergon/sensors/system/attribute.hpp>

#include <algorithm>
#include <fmt/format.h>
#include <set>

namespace ergon {

namespace {

struct ZonePlace {
  int package = -1;
  int die = 0;
};

/// Reads "package-1" or "package-1-die-0".
std::optional<ZonePlace> parse_package_name(std::string_view name) {
  if (take_until(name, '-') != "package")
    return std::nullopt;
  const auto package = parse_number<int>(take_until(name, '-'));
  if (!package)
    return std::nullopt;
  take_until(name, '-');
  return ZonePlace{*package, parse_number<int>(name).value_or(0)};
}

} // namespace

std::vector<PowercapZone> find_powercap_zones(const Roots& roots, CpuVendor vendor) {
  const auto root = roots.sysfs / "class/powercap";
  auto entries = list_directory(root);
  std::erase_if(entries, [](const auto& entry) {
    return !entry.starts_with("intel-rapl:") && !entry.starts_with("intel-rapl-mmio:");
  });
  std::ranges::stable_partition(entries,
                                [](const auto& entry) { return entry.starts_with("intel-rapl:"); });

  std::vector<PowercapZone> zones;
  std::set<std::tuple<std::string, int, int>> seen;
  const auto add = [&](const char* device, ZonePlace place, const std::string& entry) {
    if (seen.emplace(device, place.package, vendor == CpuVendor::amd ? 0 : place.die).second)
      zones.push_back({device, place.package, root / entry});
  };
  for (const auto& entry : entries) {
    const auto name = read_attribute(root / entry / "name");
    if (const auto place = parse_package_name(name))
      add("package", *place, entry);
    else if (name.starts_with("psys"))
      add("psys", {}, entry);
    else if (name == "dram")
      add("dram",
          parse_package_name(read_attribute(root / entry.substr(0, entry.rfind(':')) / "name"))
              .value_or(ZonePlace{0}),
          entry);
  }
  return zones;
}

std::optional<double> long_term_watts(const PowercapZone& zone) {
  for (int index = 0;; ++index) {
    const auto file = [&](const char* name) {
      return zone.folder / fmt::format("constraint_{}_{}", index, name);
    };
    const auto name = read_file(file("name"));
    if (!name)
      return std::nullopt;
    if (trim(*name) != "long_term")
      continue;
    std::optional<double> watts;
    for (const auto* limit : {"power_limit_uw", "max_power_uw"})
      if (const double limit_watts = read_number<double>(file(limit)).value_or(0) / 1e6;
          limit_watts > 0)
        watts = std::min(limit_watts, watts.value_or(limit_watts));
    return watts;
  }
}

} // namespace ergon
