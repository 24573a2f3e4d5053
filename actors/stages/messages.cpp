#include <ergon/actors/stages/messages.hpp>

#include <ergon/bus/frame_sum.hpp>
#include <ergon/bus/scheduling.hpp>
#include <ergon/formulas/calls/excess_calls.hpp>

namespace ergon {

namespace {

Overflow merge_or_wait(Frame& newest, const Frame& incoming, Diagnostics& diagnostics) {
  if (!try_merge(newest, incoming))
    return Overflow::wait;
  diagnostics.count(Anomaly::ticks_merged, 1);
  diagnostics.count(Anomaly::sched_events_lost, drop_excess_events(newest.scheduling));
  drop_excess_calls(newest.calls, diagnostics);
  return Overflow::absorbed;
}

} // namespace

QueuePolicy<Frame> merging_frames(Diagnostics& diagnostics) {
  return {frame_queue_capacity, [&diagnostics](Frame& newest, const Frame& incoming) {
            return merge_or_wait(newest, incoming, diagnostics);
          }};
}

QueuePolicy<PowerReport> merging_reports(Diagnostics& diagnostics) {
  return {frame_queue_capacity, [&diagnostics](PowerReport& newest, const PowerReport& incoming) {
            const auto outcome = merge_or_wait(newest.frame, incoming.frame, diagnostics);
            if (outcome == Overflow::absorbed)
              newest.summary = incoming.summary;
            return outcome;
          }};
}

} // namespace ergon
