#include <ergon/sensors/sched/perf_rings.hpp>

#include <ergon/sensors/events/counter_source.hpp>
#include <ergon/sensors/system/perf_event.hpp>

#include <algorithm>
#include <poll.h>
#include <sys/ioctl.h>

namespace ergon {

namespace {

std::size_t page_bytes() {
  return static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
}

std::uint64_t records_lost_by(const Descriptor& event) {
  std::array<std::uint64_t, 2> count_and_lost{};
  return ::read(event.number(), count_and_lost.data(), sizeof count_and_lost) > 0
             ? count_and_lost[1]
             : 0;
}

} // namespace

perf_event_attr PerfRings::attributes() {
  perf_event_attr attributes{.type = PERF_TYPE_SOFTWARE,
                             .config = PERF_COUNT_SW_DUMMY,
                             .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
                             .exclude_kernel = 1,
                             .exclude_hv = 1,
                             .sample_id_all = 1,
                             .use_clockid = 1};
  attributes.clockid = CLOCK_MONOTONIC;
  return attributes;
}

int PerfRings::probe(perf_event_attr attributes, int task, int cpu) {
  attributes.disabled = 1;
  attributes.inherit = 0;
  return open_perf_event(attributes, task, cpu, -1) ? 0 : errno;
}

PerfRings::PerfRings(std::span<const int> cpus, std::size_t most_bytes, std::size_t wake_bytes) {
  for (auto bytes = most_bytes; !open_rings(cpus, bytes, std::min(wake_bytes, bytes / 4));) {
    bytes /= 2;
    if (bytes < page_bytes())
      throw Error{"there is no lockable memory left for perf's buffers; raise `ulimit -l` or "
                  "kernel.perf_event_mlock_kb, or run with sudo"};
  }
  for (const auto& ring : rings_)
    readable_.add(ring.owner.number());
}

bool PerfRings::open_rings(std::span<const int> cpus, std::size_t bytes, std::size_t wake_bytes) {
  rings_.clear();
  auto owning = attributes();
  owning.watermark = 1;
  owning.wakeup_watermark = static_cast<std::uint32_t>(wake_bytes);
  for (const int cpu : cpus) {
    auto owner = open_perf_event(owning, ::getpid(), cpu, -1);
    if (!owner)
      throw Error{"cannot open a perf event: " + explain_open_failure(errno)};
    auto page = share_memory<perf_event_mmap_page>(owner.number(), page_bytes() + bytes);
    if (!page)
      return false;
    rings_.push_back({cpu, std::move(owner), std::move(page)});
  }
  return true;
}

std::span<const Descriptor> PerfRings::follow(perf_event_attr attributes, int tid) {
  close_finished();
  const auto before = events_.size();
  for (const auto& ring : rings_) {
    const auto& event = events_.emplace_back(open_perf_event(attributes, tid, ring.cpu, -1));
    if (event && ::ioctl(event.number(), PERF_EVENT_IOC_SET_OUTPUT, ring.owner.number()) == 0) {
      if (leaves_room(event.number()))
        continue;
      errno = EMFILE;
    }
    const int cause = errno;
    events_.resize(before);
    errno = cause;
    return {};
  }
  return std::span{events_}.subspan(before);
}

/// An event hangs up once its thread and all that inherited it have ended.
void PerfRings::close_finished() {
  if (events_.size() < next_sweep_)
    return;
  std::erase_if(events_, [this](const Descriptor& event) {
    pollfd state{event.number()};
    const bool finished = ::poll(&state, 1, 0) > 0 && (state.revents & POLLHUP) != 0;
    lost_of_closed_ += finished ? records_lost_by(event) : 0;
    return finished;
  });
  next_sweep_ = 2 * events_.size() + 64;
}

std::uint64_t PerfRings::records_lost() const {
  auto lost = lost_of_closed_;
  for (const auto& event : events_)
    lost += records_lost_by(event);
  return lost;
}

} // namespace ergon
