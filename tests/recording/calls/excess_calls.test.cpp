#include <ergon/formulas/calls/excess_calls.hpp>

#include <ergon/bus/frame_sum.hpp>
#include <ergon/tests/recording/calls/stored.hpp>

using namespace ergon;
using namespace ergon::test;

namespace {

/// Merges all frames but the last into one, as a full queue does.
std::vector<Frame> queued(const CallStory& story, Heard& heard, CallLimits most) {
  const auto frames = story.frames();
  auto merged = frames.front();
  for (const auto& frame : std::span{frames}.subspan(1, frames.size() - 2)) {
    REQUIRE(try_merge(merged, frame));
    drop_excess_calls(merged.calls, heard, most);
    CHECK(merged.calls.size() <= 2);
  }
  return {merged, frames.back()};
}

} // namespace

TEST_CASE("a full queue drops whole calls, counts them, and keeps the nesting of later ones") {
  CallStory story{std::vector<Figure>(5)};
  story.steps(10, {{0, "main"}, {1, "first"}});
  story.steps(10, {{11, "lost"}, {12, ""}, {13, ""}, {14, "lost"}, {21, ""}, {22, "second"}});
  story.steps(10, {{31, "lost"}, {32, ""}, {41, "kept"}, {42, ""}, {43, ""}, {44, ""}});
  Heard heard;
  const Stored stored{queued(story, heard, {.events = 3})};
  CHECK(heard.times(Anomaly::calls_lost) == 6);
  CHECK(stored.csv("SELECT name, depth, dur / 100000000 AS tenths FROM calls") ==
        "name,depth,tenths\nmain,1,44\nfirst,2,12\nsecond,2,21\nkept,3,1\n");
}

TEST_CASE("a full queue drops samples, counts them, and keeps the names that came with them") {
  CallStory story{std::vector<Figure>(4)};
  for (const int time : {1, 11, 12, 21})
    story.sample(10, time, {"main"});
  story.batch_at(11).symbols = {{"stand-in"}};
  story.batch_at(11).stacks = {{1, 2}};
  story.batch_at(21).renamed = {{2, {"late"}}};
  story.batch_at(31).samples = {{story.ns(31), 10, 10, 5, 1, 1}};
  Heard heard;
  const Stored stored{queued(story, heard, {.samples = 1, .batches = 1})};
  CHECK(heard.times(Anomaly::samples_lost) == 3);
  CHECK(stored.csv("SELECT stack FROM samples") == "stack\nmain\n\"main;late\"\n");
}
