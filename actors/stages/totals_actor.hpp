#pragma once

#include <ergon/actors/runtime/actor.hpp>
#include <ergon/actors/stages/custom_step.hpp>
#include <ergon/actors/stages/messages.hpp>
#include <ergon/actors/stages/supervised.hpp>
#include <ergon/bus/frame_sum.hpp>
#include <ergon/formulas/aggregate.hpp>

namespace ergon {

/// The stage between the formulas and the reporters. It adds the aggregate row, keeps the totals,
/// and publishes each frame as a PowerReport, the last with the summary.
class TotalsActor : public Actor {
public:
  /// `on_summary` runs in this actor, after the last report is published. Frames that lack one of
  /// the `custom` columns get it with unknown figures.
  TotalsActor(Runtime& runtime, const Topic<Frame>& input, Aggregator aggregator, Journal& journal,
              std::function<void(const Summary&)> on_summary, std::vector<ColumnPtr> custom = {});

private:
  void take(Frame& frame);
  void take_late(const LateValues& late);
  void add_aggregate(Frame& frame);
  void set_aggregator(Aggregator aggregator);

  Journal& journal_;
  std::function<void(const Summary&)> on_summary_;
  std::vector<ColumnPtr> custom_;
  std::optional<Supervised<Formula>> aggregate_;
  FrameSum totals_;
  std::uint64_t ticks_ = 0;
  ChannelPtr<PowerReport> reports_;
  Registration frames_;
  Registration aggregators_;
};

} // namespace ergon
