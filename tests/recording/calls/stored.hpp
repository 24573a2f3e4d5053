#pragma once

#include <ergon/formulas/calls/live_calls.hpp>
#include <ergon/recording/calls/call_profile.hpp>
#include <ergon/recording/calls/call_search.hpp>
#include <ergon/tests/recording/exports/exported.hpp>
#include <ergon/tests/support/call_story.hpp>

namespace ergon::test {

/// Frames that have been recorded, open for reading.
struct Stored : Recorded {
  explicit Stored(const std::vector<Frame>& frames, bool imported = false)
      : reader{(write(frames, {.imported = imported}), path)} {}

  recording::Reader reader;
  recording::CallStore store{reader};
};

inline CallTree live_tree(const std::vector<Frame>& frames) {
  LiveCalls calls;
  for (const auto& frame : frames)
    calls.add(frame);
  return calls.tree();
}

/// Runs a check on the tree that a monitor builds, and on the one that its recording gives.
inline void live_and_stored(const CallStory& story,
                            const std::function<void(const CallTree&)>& check) {
  const auto frames = story.frames();
  for (const bool live : {true, false}) {
    CAPTURE(live);
    check(live ? live_tree(frames) : call_tree(Stored{frames}.store));
  }
}

} // namespace ergon::test
