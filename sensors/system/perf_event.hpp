#pragma once

#include <ergon/bus/descriptor.hpp>

#include <linux/perf_event.h>
#include <sys/syscall.h>

namespace ergon {

/// Opens a perf event that closes on exec. On failure the result is empty and errno says why.
[[nodiscard]] Descriptor open_perf_event(perf_event_attr& attributes, int pid, int cpu,
                                         int group_fd);

/// Whether perf_event_paranoid 2 would let this user open the event, whatever its setting is: it is
/// an ordinary one, in user mode, on a task that they may trace.
[[nodiscard]] bool is_users_own_event(const perf_event_attr& attributes, int pid);

} // namespace ergon
