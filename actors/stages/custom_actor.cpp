#include <ergon/actors/stages/custom_actor.hpp>

#include <algorithm>

namespace ergon {

namespace {

/// How long a live frame waits for a formula.
std::chrono::nanoseconds grace_for(const Tick& tick) {
  return std::min<std::chrono::nanoseconds>(std::chrono::nanoseconds{tick.interval_ns / 2},
                                            std::chrono::milliseconds{100});
}

} // namespace

CustomActor::CustomActor(Runtime& runtime, const Topic<Frame>& input, CustomStep step,
                         const Host& host, Patience patience,
                         const std::shared_ptr<Journal>& journal)
    : Actor{runtime, step.trusted ? step.name : "waiting for " + step.name}, step_{std::move(step)},
      patience_{std::move(patience)}, journal_{*journal},
      next_stage_{bus().channel(Topic<Frame>{input.monitor, input.index + 1})} {
  Recipe<Formula> recipe{step_.name, [make = step_.make, host] { return make(host); }};
  try {
    if (step_.trusted)
      trusted_.emplace(
          std::move(recipe), runtime.time(), journal_,
          reporting_to<Formula>(journal_, [this](Formula& formula) { formula.start(journal_); }));
    else
      lane_.emplace(runtime, std::move(recipe), journal);
  } catch (...) {
    throw Error{step_.name + " cannot start: " + current_exception_text()};
  }
  for (const auto& notice : step_.notices)
    journal_.notice(notice);
  const auto handle = [this](Frame& frame) {
    take(frame);
    next_stage_->publish(std::move(frame));
  };
  subscription_ = subscribe(input, handle, merging_frames(journal_));
}

bool CustomActor::has_inputs(const Frame& frame) const {
  return std::ranges::all_of(step_.inputs,
                             [&](const ColumnPtr& input) { return has_column(frame, *input); });
}

void CustomActor::take(Frame& frame) {
  if (auto* late = LateValues::carried_by(frame)) {
    take_late(*late);
    return;
  }
  if (frame.tick.interval_ns > 0 && has_inputs(frame)) {
    if (trusted_)
      apply_here(frame);
    else
      apply_in_lane(frame);
  }
  if (frame.tick.phase == Phase::last && lane_ && !catch_up(true))
    journal_.notice(step_.name + " does not answer, so its totals lack the latest ticks");
}

void CustomActor::take_late(LateValues& late) {
  if (std::ranges::find_first_of(late.columns, step_.inputs) == late.columns.end() ||
      !has_inputs(late.frame))
    return;
  if (lane_) {
    postpone(late.frame);
    catch_up(false);
    return;
  }
  apply_here(late.frame);
  late.columns.insert(late.columns.end(), step_.outputs.begin(), step_.outputs.end());
}

void CustomActor::apply_here(Frame& frame) {
  trusted_->call([&](Formula& formula) { formula.apply(frame, journal_); });
  for (const auto& output : step_.outputs) {
    const auto series = frame.series();
    const auto made = std::ranges::find_if(series, [&](const Series& one) {
      return one.column->section == output->section && one.column->name == output->name;
    });
    if (made == series.end())
      frame.add(output);
    else
      made->column = output;
  }
}

void CustomActor::apply_in_lane(Frame& frame) {
  const bool must_wait = !frame.tick.mergeable || frame.tick.phase == Phase::last;
  if (overdue_ && !must_wait && backlog_) {
    // One call then covers the backlog and this frame. Its result must not overtake the frame.
    postpone(frame);
    collect(false);
  } else if (!catch_up(must_wait)) {
    postpone(frame);
  } else {
    const auto grace = grace_for(frame.tick);
    lane_->give(frame);
    std::optional<Frame> result;
    if (must_wait)
      result = await({});
    else if (!was_slow_ || lane_->took() < grace)
      result = await(lane_->given_at() + grace);
    was_slow_ = !result;
    if (result) {
      copy_columns(*result, step_.outputs, frame);
      return;
    }
    overdue_ = frame;
    journal_.notice(step_.name + " is too slow for some ticks, which are reported without its "
                                 "values; its totals still include them");
  }
  journal_.count(Anomaly::values_late, 1);
}

std::optional<Frame> CustomActor::await(std::optional<Lane::Clock::time_point> deadline) {
  if (deadline)
    return lane_->take(*deadline);
  auto result = lane_->take(lane_->given_at() + patience_.per_call);
  while (!result && !patience_.applies())
    result = lane_->take(Lane::Clock::now() + std::chrono::milliseconds{50});
  return result;
}

bool CustomActor::catch_up(bool wait) {
  call_with_backlog();
  while (overdue_)
    if (!collect(wait))
      return false;
  return true;
}

bool CustomActor::collect(bool wait) {
  const auto result = wait ? await({}) : await(lane_->given_at());
  if (!result)
    return false;
  copy_columns(*result, step_.outputs, *overdue_);
  next_stage_->publish(LateValues{*std::exchange(overdue_, {}), step_.outputs}.carrier());
  call_with_backlog();
  return true;
}

void CustomActor::postpone(const Frame& frame) {
  if (!backlog_)
    backlog_.emplace();
  backlog_->add(frame);
}

void CustomActor::call_with_backlog() {
  if (overdue_ || !backlog_)
    return;
  overdue_ = backlog_->result();
  backlog_.reset();
  lane_->give(*overdue_);
}

} // namespace ergon
