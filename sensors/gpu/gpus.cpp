#include <ergon/sensors/gpu/gpus.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/sensors/energy/hwmon.hpp>
#include <ergon/sensors/gpu/drm_clients.hpp>
#include <ergon/sensors/gpu/nvml.hpp>
#include <ergon/sensors/system/attribute.hpp>

#include <algorithm>
#include <fmt/format.h>

namespace ergon {

namespace {

struct DrmCard {
  std::filesystem::path device;
  std::string driver;
  std::string pci_address;
};

std::vector<DrmCard> drm_cards(const Roots& roots) {
  std::vector<DrmCard> cards;
  for (const auto& name : list_directory(roots.sysfs / "class/drm")) {
    if (!name.starts_with("card") || !parse_number<int>(name.substr(4)))
      continue;
    DrmCard card{roots.sysfs / "class/drm" / name / "device"};
    const auto uevent = read_file(card.device / "uevent").value_or("");
    for (std::string_view rest = uevent; !rest.empty();) {
      auto value = take_until(rest, '\n');
      const auto key = take_until(value, '=');
      if (key == "DRIVER")
        card.driver = value;
      else if (key == "PCI_SLOT_NAME")
        card.pci_address = value;
    }
    cards.push_back(std::move(card));
  }
  // Card numbers follow the order in which drivers loaded, which changes from boot to boot.
  std::ranges::sort(cards, {}, &DrmCard::pci_address);
  return cards;
}

/// Intel's integrated GPU has a fixed address, and only AMD's has a northbridge voltage.
bool is_discrete_gpu(const DrmCard& card) {
  if (card.driver == "i915" || card.driver == "xe")
    return card.pci_address != "0000:00:02.0";
  if (card.driver == "amdgpu")
    return std::ranges::none_of(list_directory(card.device / "hwmon"), [&](const auto& chip) {
      return read_attribute(card.device / "hwmon" / chip / "in1_label") == "vddnb";
    });
  return card.driver == "radeon" || card.driver == "nouveau";
}

void add_unreadable_gpu(std::string problem, Gpus& gpus) {
  gpus.meters.push_back(
      std::make_unique<UnreadableMeter>(MeterInfo{gpus.next_device(), {}, -1, std::move(problem)}));
}

void add_nvidia_gpus(const Roots& roots, const std::string& library,
                     const std::vector<DrmCard>& cards, Gpus& gpus) {
  try {
    add_nvml_gpus(library, gpus);
  } catch (const Error& error) {
    const auto present = std::max(std::ssize(list_directory(roots.procfs / "driver/nvidia/gpus")),
                                  std::ranges::count(cards, "nvidia", &DrmCard::driver));
    for (int i = 0; i < present; ++i)
      add_unreadable_gpu(
          fmt::format("this NVIDIA GPU needs the NVML library of its driver ({})", error.what()),
          gpus);
  }
}

} // namespace

Gpus find_gpus(const Roots& roots, const std::string& nvml_library) {
  Gpus gpus;
  const auto cards = drm_cards(roots);
  if (!nvml_library.empty())
    add_nvidia_gpus(roots, nvml_library, cards, gpus);

  std::vector<std::string> devices;
  std::vector<std::string> addresses;
  for (const auto& card : cards) {
    if (!is_discrete_gpu(card))
      continue;
    // The first channel is the whole card's, and a counter where there is one.
    const auto channels = hwmon_channels(card.device / "hwmon");
    if (channels.empty()) {
      add_unreadable_gpu(
          fmt::format("the {} driver shows no power for {}", card.driver, card.pci_address), gpus);
      continue;
    }
    devices.push_back(gpus.next_device());
    addresses.push_back(card.pci_address);
    gpus.meters.push_back(
        hwmon_meter(devices.back(), channels[0], card.device / "power/runtime_status"));
  }
  if (!devices.empty())
    gpus.uses.push_back({devices, [clients = DrmClients{roots.procfs, addresses}](
                                      double now) mutable { return clients.sample(now); }});
  return gpus;
}

} // namespace ergon
