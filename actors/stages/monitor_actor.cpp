#include <ergon/actors/stages/monitor_actor.hpp>

#include <ergon/bus/error.hpp>

namespace ergon {

MonitorActor::MonitorActor(Runtime& runtime, Clocks& clocks, Setup setup)
    : Actor{runtime, "monitor"}, clocks_{clocks}, setup_{std::move(setup)}, rows_{make_rows()},
      first_sensor_{bus().channel(Topic<MonitorTick>{setup_.id})},
      first_formula_{bus().channel(Topic<Frame>{setup_.id})} {
  for (const auto& target : setup_.selection.targets)
    counter_views_.push_back(bus().channel(Topic<PCReport>{setup_.id, 0, target}));
  readings_ = subscribe(Topic<MonitorTick>{setup_.id, setup_.sensors.size()},
                        [this](MonitorTick& readings) { on_readings(readings); });
  acknowledgements_ =
      subscribe(Topic<SensorAcknowledgement>{setup_.id},
                [this](const SensorAcknowledgement& answer) { on_acknowledgement(answer); },
                {.capacity = setup_.sensors.size() + 1});
  requests_ = subscribe(Topic<MonitorRequest>{setup_.id}, [this](MonitorRequest& request) {
    fail_on_error([&] { std::visit([this](auto& asked) { handle(asked); }, request); });
  });
}

void MonitorActor::fail_on_error(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error&) {
    setup_.journal->fail(std::current_exception());
  }
}

void MonitorActor::handle(requests::Start& request) {
  command_sensors(SensorCommand::Verb::start, [this, done = request.done] {
    if (!start_failure_) {
      done->set_value();
      return;
    }
    state_ = State::stopped;
    command_sensors(SensorCommand::Verb::stop,
                    [this, done] { done->set_exception(start_failure_); });
  });
}

void MonitorActor::handle(requests::Begin& request) {
  if (state_ == State::starting)
    queue_tick({.serial = runtime().next_id(), .phase = Phase::baseline}, request.done);
  else
    request.done->set_value();
}

void MonitorActor::handle(requests::CustomTick& request) {
  if (state_ == State::running)
    queue_tick({.serial = runtime().next_id(), .mergeable = false, .data = std::move(request.data)},
               request.done);
  else
    request.done->set_exception(std::make_exception_ptr(Error{"the monitor has stopped"}));
}

void MonitorActor::handle(requests::SetPeriod& request) {
  setup_.period = request.period;
  if (state_ == State::running)
    follow_clock();
}

void MonitorActor::handle(requests::Stop /*request*/) {
  if (state_ == State::stopping || state_ == State::stopped)
    return;
  state_ = State::stopping;
  clock_ticks_ = {};
  clock_.reset();
  queue_tick({.serial = runtime().next_id(), .phase = Phase::last});
}

void MonitorActor::command_sensors(SensorCommand::Verb verb,
                                   std::function<void()> when_acknowledged) {
  unacknowledged_ = setup_.sensors.size() + 1;
  when_acknowledged_ = std::move(when_acknowledged);
  for (std::size_t stage = 0; stage < setup_.sensors.size(); ++stage)
    bus().publish(setup_.sensors[stage],
                  {verb, setup_.id, stage, setup_.selection, setup_.journal});
  on_acknowledgement({});
}

void MonitorActor::on_acknowledgement(const SensorAcknowledgement& acknowledgement) {
  if (!start_failure_)
    start_failure_ = acknowledgement.failure;
  if (--unacknowledged_ == 0)
    std::exchange(when_acknowledged_, {})();
}

void MonitorActor::begin_ticking() {
  state_ = State::running;
  follow_clock();
  if (setup_.duration.count() == 0)
    return;
  end_steady_ns_ = runtime().time().steady_ns() + setup_.duration.count();
  const auto stop = [this] { handle(requests::Stop{}); };
  end_port_ =
      watch(end_timer_.emplace(setup_.duration, std::chrono::seconds{0}).descriptor(), stop);
}

void MonitorActor::follow_clock() {
  clock_ticks_ = {};
  if (setup_.period.count() == 0) {
    clock_.reset();
    return;
  }
  const auto merge = [](ClockTick& newest, const ClockTick& incoming) {
    newest = {incoming.serial, newest.deadlines + incoming.deadlines};
    return Overflow::absorbed;
  };
  clock_ticks_ = subscribe(ClockActor::topic(setup_.period),
                           [this](const ClockTick& tick) { on_clock_tick(tick); }, {1, merge});
  clock_ = clocks_.every(setup_.period);
}

void MonitorActor::on_clock_tick(const ClockTick& tick) {
  const bool merges = waiting_.size() > 1;
  setup_.journal->count(Anomaly::ticks_merged, tick.deadlines - (merges ? 0 : 1));
  // A tick just before the end would leave the last one a sliver of an interval.
  const bool at_end =
      end_timer_ && end_steady_ns_ - runtime().time().steady_ns() < setup_.period.count() / 10;
  if (!merges && !at_end)
    queue_tick({.serial = tick.serial});
}

void MonitorActor::queue_tick(Tick tick, requests::Done done) {
  waiting_.push_back({std::move(tick), std::move(done)});
  if (waiting_.size() == 1)
    send_next_tick();
}

void MonitorActor::send_next_tick() {
  MonitorTick message;
  message.frame.tick = std::move(waiting_.front().tick);
  // The rows outlive a sensor's failure, and are then reported with unknown figures.
  message.frame.set_rows(rows_);
  first_sensor_->publish(std::move(message));
}

void MonitorActor::on_readings(MonitorTick& readings) {
  auto& frame = readings.frame;
  const auto done = std::move(waiting_.front().done);
  waiting_.pop_front();
  if (!waiting_.empty())
    send_next_tick();
  rows_ = frame.shared_rows();
  if (!setup_.steady_stamps || previous_steady_ns_ < 0)
    unix_less_steady_ns_ = frame.tick.time_ns - readings.steady_ns;
  frame.tick.time_ns = readings.steady_ns + unix_less_steady_ns_;
  // With no sensor, or no baseline, there is no interval, and nothing is reported.
  if (const auto since = std::exchange(previous_steady_ns_, readings.steady_ns); since >= 0)
    frame.tick.interval_ns = std::max<std::int64_t>(1, readings.steady_ns - since);
  if (frame.tick.phase == Phase::last) {
    command_sensors(SensorCommand::Verb::stop, [this, last = std::move(frame)] {
      state_ = State::stopped;
      publish(last);
    });
    return;
  }
  if (frame.tick.phase == Phase::regular)
    publish(std::move(frame));
  else if (state_ == State::starting)
    fail_on_error([this] { begin_ticking(); });
  if (done)
    done->set_value();
}

void MonitorActor::publish(Frame frame) {
  for (std::size_t i = 0; i < counter_views_.size(); ++i) {
    if (!counter_views_[i]->has_subscribers())
      continue;
    if (auto report = view_counters(setup_.id, setup_.selection.targets[i], frame))
      counter_views_[i]->publish(std::move(*report));
  }
  first_formula_->publish(std::move(frame));
}

} // namespace ergon
