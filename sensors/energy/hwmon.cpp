#include <ergon/sensors/energy/hwmon.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/sensors/system/attribute.hpp>

#include <algorithm>
#include <cerrno>
#include <fmt/format.h>

namespace ergon {

namespace {

void add_hwmon_channels(const std::filesystem::path& attributes, const std::string& folder,
                        std::vector<HwmonChannel>& channels) {
  for (const auto& file : list_directory(attributes)) {
    std::string_view item = file;
    const std::string channel{take_until(item, '_')};
    const bool reading = (channel.starts_with("energy") && item == "input") ||
                         (channel.starts_with("power") && (item == "average" || item == "input"));
    const bool repeated =
        !channels.empty() && channels.back().folder == folder && channels.back().channel == channel;
    if (reading && !repeated)
      channels.push_back({read_attribute(attributes / "name"), folder, channel,
                          read_attribute(attributes / (channel + "_label")), attributes / file});
  }
}

void sample_hwmon(const HwmonChannel& channel, PowerFeed& feed) {
  const auto text = read_file(channel.file);
  if (const int reason = errno; !text)
    throw Error{with_errno("cannot read " + channel.file.string(), reason)};
  const auto micro = parse_number<std::uint64_t>(*text);
  if (!micro)
    feed.skip(trim(*text));
  else if (channel.channel.starts_with("energy"))
    feed.set_microjoules(*micro, monotonic_seconds());
  else
    feed.set_watts(static_cast<double>(*micro) / 1e6, monotonic_seconds());
}

} // namespace

std::vector<HwmonChannel> hwmon_channels(const std::filesystem::path& chips) {
  std::vector<HwmonChannel> channels;
  for (const auto& folder : list_directory(chips)) {
    const auto before = channels.size();
    add_hwmon_channels(chips / folder, folder, channels);
    // Older drivers, ACPI's among them, keep their files with the parent device.
    if (channels.size() == before)
      add_hwmon_channels(chips / folder / "device", folder, channels);
  }
  return channels;
}

HwmonChannel find_hwmon_channel(const Roots& roots, std::string_view name) {
  const auto chips = roots.sysfs / "class/hwmon";
  auto part = name;
  const auto chip = take_until(part, '/');
  std::vector<std::string> known;
  std::vector<std::string> matching;
  HwmonChannel found;
  for (const auto& channel : hwmon_channels(chips)) {
    known.push_back(part.empty() ? channel.chip : channel.chip + '/' + channel.channel);
    if ((chip == channel.chip || chip == channel.folder) &&
        (part.empty() || part == channel.channel || part == channel.label)) {
      matching.push_back(fmt::format("hwmon:{}/{}", channel.folder, channel.channel));
      found = channel;
    }
  }
  if (known.empty())
    throw UsageError{fmt::format("no chip in {} measures power or energy", chips.string())};
  if (matching.empty())
    reject_name("hwmon power sensor", name, known);
  if (matching.size() > 1)
    throw UsageError{fmt::format("hwmon:{} has several channels, which may overlap; choose from {}",
                                 printable(name), fmt::join(matching, ", "))};
  return found;
}

std::unique_ptr<EnergyMeter> hwmon_meter(std::string device, const HwmonChannel& channel,
                                         std::filesystem::path power_state) {
  MeterInfo info{std::move(device), fmt::format("hwmon:{}/{}", channel.chip, channel.channel)};
  if (!open_for_reading(channel.file)) {
    const int reason = errno;
    info.problem = with_errno("cannot read " + channel.file.string(), reason);
    return std::make_unique<UnreadableMeter>(std::move(info));
  }
  auto step = [channel, state = std::move(power_state)](PowerFeed& feed, const StopSignal&) {
    if (!state.empty() && read_attribute(state) == "suspended")
      feed.rest();
    else
      sample_hwmon(channel, feed);
  };
  return std::make_unique<BackgroundMeter>(std::move(info), Sampler{std::move(step), 0.25});
}

std::unique_ptr<EnergyMeter> find_acpi_meter(const Roots& roots) {
  auto channels = hwmon_channels(roots.sysfs / "class/hwmon");
  std::erase_if(channels, [](const auto& channel) { return channel.chip != "power_meter"; });
  return channels.size() == 1 ? hwmon_meter("wall", channels[0]) : nullptr;
}

} // namespace ergon
