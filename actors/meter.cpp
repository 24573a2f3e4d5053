#include <ergon/actors/meter.hpp>

#include <ergon/actors/planner.hpp>
#include <ergon/actors/recordings/replay_input.hpp>

#include <poll.h>

namespace ergon {

namespace {

/// `early` holds what the source said of `frame`, its first, before there was a monitor.
template <class Source>
Summary feed_to_end(Monitor& monitor, const Journal& early, std::optional<Frame> frame,
                    Source& source) {
  const auto counts = early.counts();
  for (std::size_t anomaly = 0; anomaly < counts.size(); ++anomaly)
    monitor.diagnostics().count(static_cast<Anomaly>(anomaly), counts[anomaly]);
  for (; frame && !monitor.failure(); frame = source.next(monitor.diagnostics()))
    monitor.feed(std::move(*frame));
  auto summary = monitor.stop();
  if (const auto failure = monitor.failure())
    std::rethrow_exception(failure);
  return summary;
}

} // namespace

Meter::Meter(MeterSettings settings) : planner_{std::make_unique<Planner>(std::move(settings))} {}
Meter::Meter(Meter&& other) noexcept = default;
Meter& Meter::operator=(Meter&& other) noexcept = default;
Meter::~Meter() = default;

const Machine& Meter::machine() const {
  return planner_->machine();
}

bool Meter::can_follow_threads() {
  return planner_->can_follow_threads();
}

Runtime& Meter::runtime() {
  return planner_->runtime();
}

caf::actor_system& Meter::actor_system() {
  return runtime().system();
}

Monitor Meter::monitor(MonitorSettings settings) {
  return Monitor{planner_->plan_live(std::move(settings))};
}

Summary Meter::replay(ReplaySettings input, MonitorSettings settings) {
  input.per_core =
      input.per_core || settings.per_core || (settings.power.model && settings.power.model->cycles);
  ReplayInput source{input};
  source.keep_ticks(settings.reporters);
  // The formula depends on what the input holds, so its first frame is read before the monitor is.
  Journal early{settings.on_notice, [] {}};
  auto frame = source.next(early);
  auto plan = planner_->plan_replay(std::move(settings), frame.value_or(Frame{}), source.guest(),
                                    source.machine());
  plan.interrupted = [stop = input.stop] {
    pollfd asked{stop, POLLIN, 0};
    return ::poll(&asked, 1, 0) > 0;
  };
  Monitor monitor{std::move(plan)};
  return feed_to_end(monitor, early, std::move(frame), source);
}

Summary Meter::import_trace(TraceSettings input, MonitorSettings settings) {
  TraceSource source{std::move(input)};
  Journal early{settings.on_notice, [] {}};
  auto frame = source.next(early);
  if (!frame)
    throw Error{"the trace was stopped before its first event"};
  settings.threads = true;
  auto plan = planner_->plan_replay(std::move(settings), *frame, false);
  // A trace has nothing for the power formula, which comes first.
  plan.formulas.erase(plan.formulas.begin());
  plan.about = {std::string{source.kind()}};
  Monitor monitor{std::move(plan)};
  try {
    return feed_to_end(monitor, early, std::move(frame), source);
  } catch (...) {
    monitor.abandon();
    throw;
  }
}

} // namespace ergon
