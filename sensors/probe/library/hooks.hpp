#pragma once

#include <ergon/sensors/probe/library/thread.hpp>

extern "C" {
// NOLINTBEGIN(readability-identifier-naming)
[[gnu::visibility("default")]] void __cyg_profile_func_enter(void* function, void* site);
[[gnu::visibility("default")]] void __cyg_profile_func_exit(void* function, void* site);
// NOLINTEND(readability-identifier-naming)
}

namespace ergon::probe {

/// Records what signal handlers have left to an interrupted hook.
void replay_deferred();

/// Closes all the calls of a thread that is ending.
void close_all();

} // namespace ergon::probe
