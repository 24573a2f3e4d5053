#pragma once

#include <ergon/sensors/probe/library/thread.hpp>

namespace ergon::probe {

/// This process's tie to the recorder.
struct Link {
  Rules rules;
  bool plain = false; ///< An event needs no clock but the cycle counter.
  std::atomic<Arena*> arena = nullptr;

  /// The kernel zeroes this word in the child of any kind of fork.
  std::atomic<std::atomic<std::uint64_t>*> epoch;
  std::atomic<bool> over = false; ///< There is no recorder, or none any more.
};

extern constinit Link recorder;

/// Tells the recorder that the probe is loaded, and keeps its address should the environment
/// change.
void announce();

/// Maps the arena unless that is done. Returns the process's epoch, or 0 if nothing is recorded.
[[nodiscard]] std::uint64_t attach();

void count(Count what, std::uint64_t times = 1);

/// Returns false if the recorder has no room for another thread.
[[nodiscard]] bool open_stream(Thread& thread);

/// Gives the thread an empty chunk, and waits for one if need be. If the recorder is gone, that is
/// one which nobody reads. Returns whether it waited.
bool next_chunk(Thread& thread);

/// Waits for the recorder's verdict on a name.
[[nodiscard]] Verdict ask(std::uint32_t name);

} // namespace ergon::probe
