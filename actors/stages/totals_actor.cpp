#include <ergon/actors/stages/totals_actor.hpp>

namespace ergon {

TotalsActor::TotalsActor(Runtime& runtime, const Topic<Frame>& input, Aggregator aggregator,
                         Journal& journal, std::function<void(const Summary&)> on_summary)
    : Actor{runtime, "totals"}, journal_{journal}, on_summary_{std::move(on_summary)},
      reports_{bus().channel(Topic<PowerReport>{input.monitor})} {
  set_aggregator(std::move(aggregator));
  frames_ = subscribe(input, [this](Frame& frame) { take(frame); }, merging_frames(journal));
  aggregators_ = subscribe(Topic<Aggregator>{input.monitor},
                           [this](Aggregator& next) { set_aggregator(std::move(next)); });
}

void TotalsActor::set_aggregator(Aggregator aggregator) {
  aggregate_.reset();
  if (!aggregator.reduce)
    return;
  const auto make = [aggregator = std::move(aggregator)] {
    return std::make_unique<Aggregate>(aggregator);
  };
  aggregate_.emplace(Recipe<Formula>{"the aggregator", make}, runtime().time(), journal_,
                     reporting_to<Formula>(journal_));
}

void TotalsActor::take(Frame& frame) {
  if (frame.tick.interval_ns > 0) {
    if (aggregate_)
      aggregate_->call([&](Formula& formula) { formula.apply(frame, journal_); });
    totals_.add(frame);
    ++ticks_;
  }
  if (frame.tick.phase != Phase::last) {
    reports_->publish({std::move(frame)});
    return;
  }
  journal_.count(Anomaly::rows_folded, totals_.rows_folded());
  const auto summary =
      std::make_shared<Summary>(Summary{totals_.result(), ticks_, journal_.counts()});
  reports_->publish({std::move(frame), summary});
  on_summary_(*summary);
}

} // namespace ergon
