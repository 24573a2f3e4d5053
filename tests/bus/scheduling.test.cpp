#include <ergon/bus/scheduling.hpp>

#include <ergon/bus/frame_sum.hpp>

#include <doctest/doctest.h>

namespace ergon {

TEST_CASE("merged frames share their batches up to a bound, and a summary keeps none") {
  const auto frame_at = [](std::int64_t ts, int tid) {
    Frame frame;
    frame.scheduling = {std::make_shared<const SchedBatch>(
        SchedBatch{ts, ts + 10, std::vector(2, SchedEvent::waking(ts, tid, 0)), {{tid}}})};
    return frame;
  };
  auto merged = frame_at(0, 1);
  const auto second = frame_at(10, 2);
  REQUIRE(try_merge(merged, second));
  CHECK(merged.scheduling.at(1) == second.scheduling[0]);
  CHECK(drop_excess_events(merged.scheduling, 4) == 0);
  for (const int tid : {3, 4}) {
    REQUIRE(try_merge(merged, frame_at(10L * (tid - 1), tid)));
    CHECK(drop_excess_events(merged.scheduling, 4) == 2);
  }
  REQUIRE(merged.scheduling.size() == 3);
  const auto& rest = *merged.scheduling[2];
  CHECK(rest.events == std::vector{SchedEvent::lost(20, 4)});
  CHECK(rest.end_ns == 40);
  CHECK(rest.threads.size() == 2);
  FrameSum sum;
  sum.add(merged);
  CHECK(sum.result().scheduling.empty());
}

} // namespace ergon
