#include <ergon/sensors/events/sysfs_pmu.hpp>

#include <ergon/sensors/system/files.hpp>
#include <ergon/sensors/system/topology.hpp>

#include <fmt/format.h>

namespace ergon {

namespace {

std::optional<std::uint64_t> parse_term_value(std::string_view text) {
  if (!text.starts_with("0x"))
    return text.empty() ? 1 : parse_number<std::uint64_t>(text);
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data() + 2, text.end(), value, 16);
  return error == std::errc{} && end == text.end() ? std::optional{value} : std::nullopt;
}

/// Spreads a term's value over the bits that its format file names, such as "config:0-7,32-35".
bool apply_term(const std::filesystem::path& folder, std::string_view term,
                perf_event_attr& attributes) {
  const auto format = read_file(folder / "format" / trim(take_until(term, '=')));
  auto value = parse_term_value(trim(term));
  if (!format || !value)
    return false;
  std::string_view bits = *format;
  const auto word = take_until(bits, ':');
  auto& config = word == "config1"   ? attributes.config1
                 : word == "config2" ? attributes.config2
                                     : attributes.config;
  for (const int bit : parse_cpu_list(bits)) {
    config |= (*value & 1) << (bit % 64);
    *value >>= 1;
  }
  return *value == 0;
}

std::vector<int> cpus_of_pmu(const std::filesystem::path& folder) {
  return parse_cpu_list(read_file(folder / "cpus").value_or(""));
}

} // namespace

std::filesystem::path pmu_folder(const Roots& roots, std::string_view pmu) {
  return roots.sysfs / "bus/event_source/devices" / pmu;
}

std::optional<Encoding> encode_sysfs_event(const Roots& roots, std::string_view pmu,
                                           std::string_view event) {
  const auto folder = pmu_folder(roots, pmu);
  const auto type = read_number<std::uint32_t>(folder / "type");
  if (!type || event.empty())
    return std::nullopt;
  Encoding encoding{{.type = *type}, cpus_of_pmu(folder)};
  const auto terms = read_file(folder / "events" / event).value_or(std::string{event});
  for (std::string_view rest = terms; !rest.empty();)
    if (!apply_term(folder, take_until(rest, ','), encoding.attributes))
      return std::nullopt;
  return encoding;
}

std::vector<Encoding> for_each_kind_of_core(const Roots& roots, const perf_event_attr& generic) {
  std::vector<Encoding> encodings;
  for (const auto& pmu : list_directory(pmu_folder(roots, ""))) {
    auto cpus = cpus_of_pmu(pmu_folder(roots, pmu));
    if (cpus.empty())
      continue;
    const auto type = read_number<std::uint64_t>(pmu_folder(roots, pmu) / "type").value_or(0);
    encodings.push_back({generic, std::move(cpus)});
    encodings.back().attributes.config |= type << PERF_PMU_TYPE_SHIFT;
  }
  return encodings.size() > 1 ? encodings : std::vector<Encoding>{{generic}};
}

bool is_package_pmu(const Roots& roots, std::string_view pmu) {
  return read_file(pmu_folder(roots, pmu) / "cpumask").has_value();
}

std::vector<EventListing> sysfs_events(const Roots& roots) {
  std::vector<EventListing> listings;
  for (const auto& pmu : list_directory(pmu_folder(roots, ""))) {
    if (is_package_pmu(roots, pmu))
      continue;
    for (const auto& event : list_directory(pmu_folder(roots, pmu) / "events"))
      if (event.find('.') == std::string::npos)
        listings.push_back({fmt::format("{}/{}/", pmu, event), pmu, ""});
  }
  return listings;
}

} // namespace ergon
