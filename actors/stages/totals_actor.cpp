#include <ergon/actors/stages/totals_actor.hpp>

namespace ergon {

TotalsActor::TotalsActor(Runtime& runtime, const Topic<Frame>& input, Aggregator aggregator,
                         Journal& journal, std::function<void(const Summary&)> on_summary,
                         std::vector<ColumnPtr> custom)
    : Actor{runtime, "totals"}, journal_{journal}, on_summary_{std::move(on_summary)},
      custom_{std::move(custom)}, reports_{bus().channel(Topic<PowerReport>{input.monitor})} {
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

void TotalsActor::add_aggregate(Frame& frame) {
  if (aggregate_)
    aggregate_->call([&](Formula& formula) { formula.apply(frame, journal_); });
}

void TotalsActor::take_late(const LateValues& late) {
  Frame values;
  values.tick = late.frame.tick;
  values.set_rows(late.frame.shared_rows());
  copy_columns(late.frame, late.columns, values);
  add_aggregate(values);
  totals_.add_late(values);
}

void TotalsActor::take(Frame& frame) {
  if (const auto* late = LateValues::carried_by(frame)) {
    take_late(*late);
    return;
  }
  if (frame.tick.interval_ns > 0) {
    for (const auto& column : custom_)
      if (!has_column(frame, *column))
        frame.add(column);
    add_aggregate(frame);
    if (aggregate_)
      derive(frame);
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
