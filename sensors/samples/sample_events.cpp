#include <ergon/sensors/samples/sample_events.hpp>

#include <ergon/sensors/events/counter_source.hpp>
#include <ergon/sensors/samples/architecture.hpp>
#include <ergon/sensors/system/files.hpp>
#include <ergon/sensors/system/privilege.hpp>
#include <ergon/sensors/tasks/procfs.hpp>

#include <algorithm>
#include <bit>
#include <cmath>
#include <fmt/format.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

namespace ergon {

namespace {

/// With file capabilities the kernel would show us more than it shows the user.
/// /proc gives a process's files to root once it is no longer its user's to trace.
bool is_hidden_from_user(int tid) {
  struct stat status{};
  return has_borrowed_rights() && ::stat(fmt::format("/proc/{}/maps", tid).c_str(), &status) == 0 &&
         status.st_uid != ::getuid();
}

[[noreturn]] void refuse_samples(int error_number) {
  if (error_number != EACCES && error_number != EPERM && error_number != ENOSYS)
    throw Error{"cannot take samples: " + explain_open_failure(error_number)};
  const auto level = read_number<int>("/proc/sys/kernel/perf_event_paranoid").value_or(0);
  if (level > 2)
    throw Error{fmt::format("samples need perf events, which are closed (perf_event_paranoid is "
                            "{}); run with sudo, or open them with `sudo sysctl "
                            "kernel.perf_event_paranoid=2`",
                            level)};
  throw Error{"samples need perf events, which are closed here; run with sudo, or give the "
              "container CAP_PERFMON and a seccomp profile that allows perf_event_open"};
}

perf_event_attr permitted_attributes(const SampleSettings& settings) {
  if (architecture.elf_machine == EM_NONE)
    throw Error{"samples can be unwound only on x86-64 and aarch64"};
  auto attributes = PerfRings::attributes();
  attributes.config = PERF_COUNT_SW_CPU_CLOCK;
  attributes.sample_period = static_cast<std::uint64_t>(std::llround(1e9 / settings.frequency_hz));
  attributes.sample_type |=
      PERF_SAMPLE_ID | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
  attributes.sample_regs_user = architecture.perf_mask();
  attributes.exclude_callchain_user = attributes.exclude_callchain_kernel =
      attributes.exclude_idle = 1;
  attributes.mmap = attributes.mmap2 = attributes.comm = attributes.comm_exec = attributes.task = 1;
  if (const int cause = PerfRings::probe(attributes, 0, -1); cause != 0)
    refuse_samples(cause);
  const auto take_if_permitted = [&](const auto& change) {
    auto changed = attributes;
    change(changed);
    attributes = PerfRings::probe(changed, 0, -1) == 0 ? changed : attributes;
  };
  take_if_permitted([](perf_event_attr& with) { with.read_format = PERF_FORMAT_LOST; });
  take_if_permitted([](perf_event_attr& with) {
    with.exclude_kernel = with.exclude_callchain_kernel = has_borrowed_rights();
  });
  return attributes;
}

std::size_t wanted_ring_bytes(std::size_t cpus) {
  constexpr std::size_t all_rings = 256 << 20;
  return std::clamp<std::size_t>(std::bit_floor(all_rings / cpus), 2 << 20, 16 << 20);
}

/// Soon enough to find a short-lived process alive, and its files where they were.
constexpr std::size_t wake_ring_bytes = 512 << 10;

} // namespace

void check_sample_settings(const SampleSettings& settings) {
  if (!(settings.frequency_hz >= 1) || settings.frequency_hz > SampleSettings::most_frequency_hz)
    throw UsageError{fmt::format("the frequency of samples must be from 1 to {} Hz, not {}",
                                 SampleSettings::most_frequency_hz, settings.frequency_hz)};
  if (const auto bytes = settings.stack_bytes.value_or(SampleSettings::most_stack_bytes);
      bytes < SampleSettings::least_stack_bytes || bytes > SampleSettings::most_stack_bytes)
    throw UsageError{fmt::format("the kernel can copy from {} to {} bytes of a stack, not {}",
                                 SampleSettings::least_stack_bytes,
                                 SampleSettings::most_stack_bytes, bytes)};
  for (const auto& folder : settings.debug_folders)
    if (std::error_code ignored; !std::filesystem::is_directory(folder, ignored))
      throw UsageError{
          fmt::format("there is no folder '{}' for debug files", printable(folder.string()))};
}

SampleEvents::SampleEvents(const SampleSettings& settings, const Selection& selection,
                           std::span<const int> cpus)
    : attributes_{permitted_attributes(settings)},
      rings_{cpus, wanted_ring_bytes(cpus.size()), wake_ring_bytes} {
  // A sample takes up all this in its ring, however little of it the stack fills.
  constexpr std::size_t samples_in_ring = 64;
  const auto bytes = settings.stack_bytes.value_or(
      std::max<std::size_t>(rings_.ring_bytes() / samples_in_ring, 16 << 10));
  attributes_.sample_stack_user = static_cast<std::uint32_t>(
      std::min({bytes, SampleSettings::most_stack_bytes - 8, rings_.ring_bytes() / 4}) & ~7UL);

  std::size_t threads = 0;
  open_ended_ = selection.targets.empty();
  for (const auto& target : selection.targets) {
    if (target.kind != Kind::pid && target.kind != Kind::command) {
      open_ended_ = true;
      continue;
    }
    threads += Procfs{"/proc"}.threads(target.pid).size();
    if (const int cause = PerfRings::probe(attributes_, target.pid, -1);
        cause == EACCES || cause == EPERM || is_hidden_from_user(target.pid))
      throw Error{fmt::format("the process {} is not yours to sample; run with sudo", target.pid)};
  }
  constexpr std::size_t most_thread_events = 8192;
  whole_cpus_ = (open_ended_ || threads * cpus.size() > most_thread_events) &&
                !has_borrowed_rights() && PerfRings::probe(attributes_, -1, cpus.front()) == 0;
  attributes_.inherit = !whole_cpus_;
}

void SampleEvents::start(Diagnostics& diagnostics) {
  if (whole_cpus_ && rings_.follow(attributes_, -1).empty())
    throw FatalError{"cannot take samples: " + explain_open_failure(errno)};
  if (attributes_.exclude_kernel != 0)
    diagnostics.notice("time in the kernel is not sampled; run with sudo to see it");
  if (open_ended_ && !whole_cpus_)
    diagnostics.notice("only your own processes are sampled, each from the tick at which it is "
                       "found; run with sudo to sample all from their start");
}

bool SampleEvents::follow(int tid, Diagnostics& diagnostics) {
  const bool hidden = is_hidden_from_user(tid);
  const auto events = hidden ? std::span<const Descriptor>{} : rings_.follow(attributes_, tid);
  if (!events.empty()) {
    ::ioctl(events.front().number(), PERF_EVENT_IOC_ID, &first_ids_.emplace_back());
    return true;
  }
  if (const int cause = hidden ? EACCES : errno; cause != ESRCH) {
    diagnostics.count(Anomaly::counter_opens_failed, 1);
    diagnostics.notice("some threads are not sampled: " + explain_open_failure(cause));
  }
  return false;
}

std::uint64_t SampleEvents::origin_of(std::uint64_t event_id) const {
  return 1 + static_cast<std::uint64_t>(std::ranges::upper_bound(first_ids_, event_id) -
                                        first_ids_.begin());
}

} // namespace ergon
