#include <ergon/sensors/events/libpfm.hpp>

#include <ergon/bus/error.hpp>

#include <fmt/format.h>
#include <mutex>

// libpfm4 carries its own copy of the kernel's header, which clashes with the real one.
#define __PERFMON_PERF_EVENT_H__
#include <perfmon/pfmlib_perf_event.h>

namespace ergon {

namespace {

/// libpfm4 keeps global state, and has no lock of its own.
std::unique_lock<std::mutex> use_libpfm() {
  static std::mutex mutex;
  std::unique_lock lock{mutex};
  static const int status = pfm_initialize();
  if (status != PFM_SUCCESS)
    throw Error{fmt::format("libpfm4 does not start: {}", pfm_strerror(status))};
  return lock;
}

void list_event(const pfm_pmu_info_t& pmu, int index, std::vector<EventListing>& listings) {
  pfm_event_info_t event{.size = sizeof event};
  if (pfm_get_event_info(index, PFM_OS_PERF_EVENT, &event) != PFM_SUCCESS)
    return;
  const auto prefix = pmu.type == PFM_PMU_TYPE_UNCORE ? std::string{pmu.name} + "::" : "";
  const auto before = listings.size();
  for (int i = 0; i < event.nattrs; ++i) {
    pfm_event_attr_info_t mask{.size = sizeof mask};
    if (pfm_get_event_attr_info(index, i, PFM_OS_PERF_EVENT, &mask) == PFM_SUCCESS &&
        mask.type == PFM_ATTR_UMASK)
      listings.push_back({prefix + event.name + ":" + mask.name, pmu.name, mask.desc});
  }
  if (listings.size() == before)
    listings.push_back({prefix + event.name, pmu.name, event.desc});
}

} // namespace

LibpfmResult libpfm_encode(const std::string& name) {
  const auto lock = use_libpfm();
  perf_event_attr attributes{.size = sizeof attributes};
  pfm_perf_encode_arg_t argument{.attr = &attributes, .size = sizeof argument};
  const int status =
      pfm_get_os_event_encoding(name.c_str(), PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &argument);
  if (status == PFM_SUCCESS)
    return {attributes};
  return {std::nullopt, status == PFM_ERR_NOTFOUND ? "" : pfm_strerror(status)};
}

std::vector<EventListing> libpfm_events() {
  const auto lock = use_libpfm();
  std::vector<EventListing> listings;
  for (int id = PFM_PMU_NONE; id < PFM_PMU_MAX; ++id) {
    pfm_pmu_info_t pmu{.size = sizeof pmu};
    if (pfm_get_pmu_info(static_cast<pfm_pmu_t>(id), &pmu) != PFM_SUCCESS || pmu.is_present == 0 ||
        id == PFM_PMU_PERF_EVENT_RAW)
      continue;
    for (int index = pmu.first_event; index != -1; index = pfm_get_event_next(index))
      list_event(pmu, index, listings);
  }
  return listings;
}

} // namespace ergon
