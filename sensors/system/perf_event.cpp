#include <ergon/sensors/system/perf_event.hpp>

#include <ergon/sensors/system/privilege.hpp>

#include <cerrno>

namespace ergon {

namespace {

/// The kernel checks this call as it checks perf_event_open, and it does not depend on /proc.
bool may_trace(int task) {
  void* head = nullptr;
  std::size_t size = 0;
  return task >= 0 && ::syscall(SYS_get_robust_list, task, &head, &size) == 0;
}

} // namespace

Descriptor open_perf_event(perf_event_attr& attributes, int pid, int cpu, int group_fd) {
  attributes.size = sizeof attributes;
  Descriptor event;
  int error = 0;
  const auto open = [&] {
    event = Descriptor{static_cast<int>(
        ::syscall(SYS_perf_event_open, &attributes, pid, cpu, group_fd, PERF_FLAG_FD_CLOEXEC))};
    error = errno;
  };
  open();
  // The second check catches a task that has meanwhile run a setuid program, or left its id.
  if (!event && error == EACCES && is_users_own_event(attributes, pid) &&
      with_perf_capabilities(open) && event && !may_trace(pid)) {
    event = {};
    error = EACCES;
  }
  errno = error;
  return event;
}

bool is_users_own_event(const perf_event_attr& attributes, int pid) {
  // Intel's AnyThread counts the other thread of the core, and a period of 1 can trace branches.
  constexpr std::uint64_t any_thread = 1 << 21;
  const bool hardware = attributes.type == PERF_TYPE_HARDWARE ||
                        attributes.type == PERF_TYPE_HW_CACHE ||
                        (attributes.type == PERF_TYPE_RAW && (attributes.config & any_thread) == 0);
  const bool ordinary =
      attributes.type == PERF_TYPE_SOFTWARE || (hardware && attributes.sample_period != 1);
  return ordinary && attributes.exclude_kernel != 0 && attributes.namespaces == 0 &&
         (attributes.sample_type & (PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_BRANCH_STACK)) == 0 &&
         may_trace(pid);
}

} // namespace ergon
