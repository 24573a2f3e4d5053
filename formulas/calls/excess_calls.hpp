#pragma once

#include <ergon/bus/diagnostics.hpp>
#include <ergon/bus/frame.hpp>

namespace ergon {

/// What one frame holds at most, as ticks merge into it at a full queue.
struct CallLimits {
  /// 512 MB. The probe has the program wait long before, so only a reporter that stalls gets here.
  std::size_t events = 32 << 20;
  std::size_t samples = 2 << 20; ///< 80 MB.
  std::size_t batches = 16 << 10;
};

/// Replaces the batches past the limits by one, and counts what that lacks: their samples, and the
/// calls that both begin and end in them, whose time thus goes to their callers. Names, threads and
/// the nesting of later calls stay right.
void drop_excess_calls(CallBatches& batches, Diagnostics& diagnostics, CallLimits most = {});

} // namespace ergon
