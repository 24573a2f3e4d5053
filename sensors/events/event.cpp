#include <ergon/sensors/events/event.hpp>

#include <ergon/bus/column.hpp>
#include <ergon/bus/error.hpp>
#include <ergon/bus/text.hpp>
#include <ergon/sensors/events/libpfm.hpp>
#include <ergon/sensors/events/sysfs_pmu.hpp>

#include <algorithm>
#include <fmt/format.h>

namespace ergon {

namespace {

constexpr unsigned long long bit(usage::Field field) {
  return 1ULL << field;
}

struct KernelEvent {
  std::string_view name;
  std::optional<perf_sw_ids> id;
  usage::Fields usage;
  bool kernel_only;
  std::string_view description;
};

/// The events that every kernel has, under perf's names.
constexpr std::array kernel_events = std::to_array<KernelEvent>({
    {"task-clock", PERF_COUNT_SW_TASK_CLOCK, bit(usage::cpu_ns), false, "CPU time in nanoseconds"},
    {"cpu-clock", PERF_COUNT_SW_CPU_CLOCK, bit(usage::cpu_ns), false, "CPU time in nanoseconds"},
    {"context-switches", PERF_COUNT_SW_CONTEXT_SWITCHES, bit(usage::switches), true,
     "times that a thread left a CPU"},
    {"cpu-migrations", PERF_COUNT_SW_CPU_MIGRATIONS, 0, true,
     "times that a thread moved to another CPU"},
    {"page-faults", PERF_COUNT_SW_PAGE_FAULTS, bit(usage::minor_faults) | bit(usage::major_faults),
     false, "minor and major page faults"},
    {"minor-faults", PERF_COUNT_SW_PAGE_FAULTS_MIN, bit(usage::minor_faults), false,
     "page faults served from memory"},
    {"major-faults", PERF_COUNT_SW_PAGE_FAULTS_MAJ, bit(usage::major_faults), false,
     "page faults that waited for storage"},
    {"alignment-faults", PERF_COUNT_SW_ALIGNMENT_FAULTS, 0, false, "unaligned accesses fixed up"},
    {"emulation-faults", PERF_COUNT_SW_EMULATION_FAULTS, 0, false, "instructions emulated"},
    {columns::disk_read_bytes, {}, bit(usage::read_bytes), false, "bytes read from storage"},
    {columns::disk_write_bytes, {}, bit(usage::write_bytes), false, "bytes sent to storage"},
});

/// Splits off perf's modifiers that leave out a mode, ":u" and ":k", and ":uk", which leaves none.
std::string take_modes(std::string& name) {
  const auto colon = name.find_last_of(":/");
  auto modes = colon == std::string::npos ? "" : name.substr(colon + 1);
  if (modes != "u" && modes != "k" && modes != "uk" && modes != "ku")
    return {};
  name.resize(name[colon] == '/' ? colon + 1 : colon);
  return modes;
}

const KernelEvent* find_kernel_event(const perf_event_attr& attributes) {
  const auto* found = std::ranges::find_if(kernel_events, [&](const KernelEvent& event) {
    return attributes.type == PERF_TYPE_SOFTWARE && event.id == attributes.config;
  });
  return found == kernel_events.end() ? nullptr : found;
}

[[noreturn]] void reject_event(const std::string& name, const Roots& roots) {
  std::vector<std::string> names;
  for (const auto& listing : list_events(roots))
    names.push_back(listing.name);
  reject_name("event", name, names);
}

Encoding encode_pmu_event(const std::string& name, const Roots& roots) {
  std::string_view rest = name;
  const auto pmu = take_until(rest, '/');
  if (is_package_pmu(roots, pmu))
    throw UsageError{fmt::format("event '{}' counts for a whole package, and cannot be divided "
                                 "among targets",
                                 printable(name))};
  auto encoding = encode_sysfs_event(roots, pmu, take_until(rest, '/'));
  if (!encoding || !rest.empty())
    reject_event(name, roots);
  return *encoding;
}

std::vector<Encoding> encode(const std::string& name, const Roots& roots) {
  if (name.find('/') != std::string::npos)
    return {encode_pmu_event(name, roots)};
  // The generic event comes first, since it works on CPUs that libpfm4 does not know.
  auto result = libpfm_encode("perf::" + name);
  if (!result.attributes)
    result = libpfm_encode(name);
  if (!result.attributes && !result.problem.empty())
    throw UsageError{fmt::format("event '{}': {}; `ergon events` lists the right forms",
                                 printable(name), result.problem)};
  if (!result.attributes)
    reject_event(name, roots);
  auto& attributes = *result.attributes;
  // Some PMUs refuse any exclusion, and a guest's work is the cost of the process that hosts it.
  attributes.exclude_hv = attributes.exclude_kernel;
  attributes.exclude_guest = 0;
  if (attributes.type == PERF_TYPE_HARDWARE || attributes.type == PERF_TYPE_HW_CACHE)
    return for_each_kind_of_core(roots, attributes);
  return {{attributes}};
}

} // namespace

bool Encoding::covers(int cpu) const {
  return cpus.empty() || std::ranges::find(cpus, cpu) != cpus.end();
}

Event resolve_event(const std::string& name, const Roots& roots) {
  Event event{name};
  auto bare = name;
  const auto modes = take_modes(bare);
  const auto* kernel = std::ranges::find(kernel_events, lower_case(bare), &KernelEvent::name);
  if (kernel == kernel_events.end()) {
    event.encodings = encode(bare, roots);
    kernel = find_kernel_event(event.encodings[0].attributes);
  } else if (kernel->id) {
    event.encodings = {{{.type = PERF_TYPE_SOFTWARE, .config = *kernel->id}}};
  }
  for (auto& [attributes, cpus] : event.encodings) {
    if (modes == "u")
      attributes.exclude_kernel = attributes.exclude_hv = 1;
    if (modes == "k")
      attributes.exclude_user = 1;
    const bool tracepoint = attributes.type == PERF_TYPE_TRACEPOINT;
    event.hardware = attributes.type != PERF_TYPE_SOFTWARE && !tracepoint;
    event.kernel_only = tracepoint || attributes.exclude_user != 0;
  }
  if (kernel == nullptr)
    return event;
  event.kernel_only = event.kernel_only || kernel->kernel_only;
  if (modes.size() != 1 || (modes == "k" && kernel->kernel_only))
    event.usage = kernel->usage;
  return event;
}

bool is_kernel_event(std::string_view name) {
  return std::ranges::count(kernel_events, name, &KernelEvent::name) > 0;
}

std::vector<std::string> split_event_list(std::string_view list) {
  std::vector<std::string> names(1);
  bool between_slashes = false;
  for (const char c : list) {
    between_slashes = between_slashes != (c == '/');
    if ((c == ',' || c == ' ') && !between_slashes)
      names.emplace_back();
    else if (c != ' ')
      names.back() += c;
  }
  std::erase(names, "");
  return names;
}

std::vector<EventListing> list_events(const Roots& roots) {
  std::vector<EventListing> listings;
  listings.reserve(kernel_events.size());
  for (const auto& event : kernel_events)
    listings.push_back({std::string{event.name}, "kernel", std::string{event.description}});
  for (auto& listing : libpfm_events()) {
    // libpfm4 lists perf's names in capitals, and each again as the kernel's constant.
    if (listing.source == "perf" && listing.name.find(':') == std::string::npos)
      listing.name = lower_case(listing.name);
    if (!lower_case(listing.name).starts_with("perf_count_") && !is_kernel_event(listing.name))
      listings.push_back(std::move(listing));
  }
  std::ranges::move(sysfs_events(roots), std::back_inserter(listings));
  return listings;
}

} // namespace ergon
