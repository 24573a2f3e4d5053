#pragma once

#include <ergon/bus/descriptor.hpp>

#include <linux/perf_event.h>
#include <sys/syscall.h>

namespace ergon {

/// Opens a perf event that closes on exec. On failure the result is empty and errno says why.
[[nodiscard]] inline Descriptor open_perf_event(perf_event_attr& attributes, int pid, int cpu,
                                                int group_fd) {
  attributes.size = sizeof attributes;
  return Descriptor{static_cast<int>(
      ::syscall(SYS_perf_event_open, &attributes, pid, cpu, group_fd, PERF_FLAG_FD_CLOEXEC))};
}

} // namespace ergon
