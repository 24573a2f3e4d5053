#pragma once

#include <ergon/formulas/calls/call_tree.hpp>
#include <ergon/recording/calls/call_store.hpp>

namespace ergon::recording {

/// The part of a recording that a profile is of.
struct ProfileScope {
  TimeRange range; ///< Times are cut at its ends, and a call counts if it was entered within it.
  ThreadChoice threads;

  /// By default the CPU clock if a recorded program's was read, and otherwise the wall clock.
  std::optional<CallClock> clock;

  /// By default the samples only if there are no exact calls.
  std::optional<bool> sampled;

  std::stop_token stop; ///< Makes `call_tree` throw Cancelled.
};

/// Returns the calling-context tree, with time and joules. It reads the ticks that the range
/// touches, and no more. The joules that no function explains are left out of a choice of threads.
[[nodiscard]] CallTree call_tree(const CallStore& store, const ProfileScope& scope = {});

} // namespace ergon::recording
