#include <ergon/sensors/events/counter_source.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/sensors/system/perf_event.hpp>

#include <fmt/format.h>
#include <sys/resource.h>

namespace ergon {

namespace {

rlimit descriptor_limit() {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  return limit;
}

class KernelCounters : public CounterSource {
public:
  int probe(const perf_event_attr& attributes) override {
    auto disabled = attributes;
    disabled.disabled = 1;
    return open_perf_event(disabled, 0, -1, -1) ? 0 : errno;
  }

  int open(const perf_event_attr& attributes, int task, int cpu, int leader) override {
    auto grouped = attributes;
    grouped.read_format =
        PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    auto counter = open_perf_event(grouped, task, cpu, leader);
    if (!counter)
      return -errno;
    return leaves_room(counter.number()) ? counter.release() : -EMFILE;
  }

  bool read(int leader, std::span<CounterReading> readings) override {
    struct {
      std::uint64_t count;
      std::uint64_t enabled_ns;
      std::uint64_t running_ns;
      std::array<std::uint64_t, largest_group> values;
    } group;
    if (::read(leader, &group, sizeof group) <= 0 || group.count != readings.size())
      return false;
    for (std::size_t i = 0; i < readings.size(); ++i)
      readings[i] = {group.values[i], group.enabled_ns, group.running_ns};
    return true;
  }

  void close(int handle) override { ::close(handle); }
};

} // namespace

bool leaves_room(int descriptor) {
  constexpr rlim_t reserve = 32;
  const auto needed = static_cast<rlim_t>(descriptor) + reserve;
  auto limit = descriptor_limit();
  if (needed < limit.rlim_cur)
    return true;
  limit.rlim_cur = limit.rlim_max;
  return ::setrlimit(RLIMIT_NOFILE, &limit) == 0 && needed < limit.rlim_cur;
}

Figure scale_count(double count, double enabled_ns, double running_ns) {
  if (enabled_ns <= running_ns)
    return {count};
  if (running_ns <= 0)
    return {};
  return {count * enabled_ns / running_ns, Mark::scaled};
}

std::shared_ptr<CounterSource> CounterSource::kernel() {
  static const auto counters = std::make_shared<KernelCounters>();
  return counters;
}

std::string explain_open_failure(int error_number) {
  switch (error_number) {
  case EACCES:
  case EPERM: return "not permitted; run with sudo, or see `ergon doctor`";
  case ENOENT:
  case ENODEV:
  case EINVAL:
  case EOPNOTSUPP: return "this machine has no counter for it; `ergon events` lists what it has";
  case EMFILE:
    return fmt::format("out of file descriptors at the hard limit of {}; raise it with `ulimit "
                       "-Hn` or in /etc/security/limits.conf, or run with sudo, which needs few",
                       descriptor_limit().rlim_max);
  default: return with_errno("perf_event_open", error_number);
  }
}

} // namespace ergon
