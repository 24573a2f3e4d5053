#include <ergon/sensors/energy/external_meter.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/bus/text.hpp>
#include <ergon/sensors/energy/hwmon.hpp>
#include <ergon/sensors/energy/samplers.hpp>

#include <algorithm>
#include <fmt/format.h>

namespace ergon {

namespace {

std::string parse_meter_domain(std::string_view typed) {
  auto domain = lower_case(trim(typed));
  if (domain.starts_with("gpu"))
    if (const auto index = parse_number<unsigned>(domain.substr(3)))
      return fmt::format("gpu{}", *index);
  const std::vector<std::string> domains{"package", "dram", "psys", "wall", "gpu0"};
  if (std::ranges::count(domains, domain) == 0)
    reject_name("meter domain", typed, domains);
  return domain;
}

Sampler sampler_of(const std::string& kind, const std::string& place) {
  if (kind == "file")
    return file_sampler(place);
  if (kind == "serial")
    return serial_sampler(place);
  return kind == "command" ? command_sampler(place) : http_sampler(kind + ':' + place);
}

} // namespace

std::unique_ptr<EnergyMeter> external_meter(std::string_view typed, const Roots& roots) {
  if (typed.find('=') >= typed.find(':'))
    throw UsageError{fmt::format(
        "--meter takes DOMAIN=SOURCE, as in wall=file:/run/watts, not '{}'", printable(typed))};
  auto domain = parse_meter_domain(take_until(typed, '='));
  typed = trim(typed);
  if (typed.starts_with('/') || typed.starts_with('.'))
    throw UsageError{fmt::format("a meter's source begins with its kind; did you mean 'file:{}'?",
                                 printable(typed))};
  const auto kind = lower_case(take_until(typed, ':'));
  const std::vector<std::string> kinds{"file", "serial", "command", "hwmon", "http", "https"};
  if (std::ranges::count(kinds, kind) == 0)
    reject_name("kind of meter", kind, kinds);
  const std::string place{trim(typed)};
  if (place.empty())
    throw UsageError{fmt::format("the {} meter needs something after '{}:'", domain, kind)};
  if (kind == "hwmon")
    return hwmon_meter(std::move(domain), find_hwmon_channel(roots, place));

  auto sampler = sampler_of(kind, place);
  // Most meters speak once a second, and a short run is lost without a reading at its start.
  sampler.start_seconds = 1.5;
  auto source = kind == "file" || kind == "serial" ? kind + ':' + printable(place) : kind;
  return std::make_unique<BackgroundMeter>(MeterInfo{std::move(domain), std::move(source)},
                                           std::move(sampler));
}

} // namespace ergon
