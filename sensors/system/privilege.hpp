#pragma once

#include <functional>

namespace ergon {

/// Whether this program was started from a file with capabilities, or a setuid one.
[[nodiscard]] bool has_borrowed_rights();

/// A program with file capabilities, or a setuid one, is run by users who do not have its rights.
/// This leaves it with theirs alone, so that the kernel checks all that it opens, reads and starts.
/// One thing is kept, for kernels that close perf to ordinary users: see `with_perf_capabilities`.
/// Call it first, before there are threads. Throws an Error if the rights cannot be given up.
void give_up_file_privileges();

/// Runs `action` on this thread with the capabilities that were kept for perf_event_open. Returns
/// false, without running it, if there are none. The caller must check what the user may see.
bool with_perf_capabilities(const std::function<void()>& action);

/// Commands that this thread, or one that it makes later, starts get none of the capabilities that
/// a service manager handed to Ergon.
void keep_capabilities_from_commands();

} // namespace ergon
