#include <ergon/actors/monitor.hpp>

#include <ergon/actors/plan.hpp>
#include <ergon/actors/stages/custom_actor.hpp>
#include <ergon/actors/stages/formula_actor.hpp>
#include <ergon/actors/stages/monitor_actor.hpp>
#include <ergon/actors/stages/reporter_actor.hpp>
#include <ergon/actors/stages/totals_actor.hpp>

#include <algorithm>

namespace ergon {

namespace {

class CallbackReporter : public Reporter {
public:
  explicit CallbackReporter(std::function<void(const Frame&)> callback)
      : callback_{std::move(callback)} {}
  void report(const Frame& frame) override { callback_(frame); }

private:
  std::function<void(const Frame&)> callback_;
};

} // namespace

/// Owns one monitor's actors. Members are in the order of their need for each other, so that
/// destruction ends each actor before what it uses.
class Monitor::Pipeline {
public:
  explicit Pipeline(Plan chosen) : plan{std::move(chosen)} {
    const auto on_summary = [this](const Summary& summary) {
      summary_promise_.set_value(summary);
      if (plan.on_end)
        plan.on_end();
    };
    for (auto& formula : plan.formulas) {
      formulas_.push_back(spawn<FormulaActor>(runtime, next_stage(), std::move(formula), *journal));
      add_steps(std::exchange(plan.joules_steps, {}));
    }
    add_steps(std::exchange(plan.custom_steps, {}));
    totals_ = spawn<TotalsActor>(runtime, next_stage(), plan.aggregator, *journal, on_summary,
                                 custom_columns_);
    MonitorActor::Setup setup{id,      plan.selection,    {}, plan.period, plan.duration,
                              journal, plan.steady_stamps};
    for (const auto& sensor : plan.sensors)
      setup.sensors.push_back(sensor->commands());
    monitor_ = spawn<MonitorActor>(runtime, plan.commons->clocks, std::move(setup));
    ask_and_wait([](requests::Done done) { return requests::Start{std::move(done)}; });
    // Reporters come last, so that a monitor that cannot start has touched no file.
    try {
      for (auto& reporter : plan.reporters)
        attach(spawn<ReporterActor>(runtime, id, std::move(reporter), plan.about, *journal));
    } catch (...) {
      detach_all();
      stop();
      throw;
    }
    ask_and_wait([](requests::Done done) { return requests::Begin{std::move(done)}; });
  }

  void ask(MonitorRequest request) {
    if (const auto* change = std::get_if<requests::SetPeriod>(&request))
      clocked_ = change->period.count() != 0;
    if (std::holds_alternative<requests::Stop>(request))
      stopping_ = true;
    requests_->publish(std::move(request));
  }

  void ask_and_wait(const std::function<MonitorRequest(requests::Done)>& make_request) {
    refuse_own_thread();
    auto done = std::make_shared<std::promise<void>>();
    auto answer = done->get_future();
    ask(make_request(std::move(done)));
    answer.get();
  }

  Attachment attach(ActorPtr<Actor> actor) {
    const std::lock_guard lock{attached_mutex_};
    return attached_.emplace(Attachment{runtime.next_id()}, std::move(actor)).first->first;
  }

  void detach(Attachment attachment) {
    refuse_own_thread();
    std::unique_lock lock{attached_mutex_};
    const auto leaving = attached_.extract(attachment);
    lock.unlock();
  }

  void detach_all() {
    refuse_own_thread();
    std::unique_lock lock{attached_mutex_};
    const auto leaving = std::exchange(attached_, {});
    lock.unlock();
  }

  Summary stop() {
    refuse_own_thread();
    const std::lock_guard one_at_a_time{stop_mutex_};
    ask(requests::Stop{});
    auto summary = summary_.get();
    detach_all();
    plan.sensors.clear();
    summary.anomalies = journal->counts();
    return summary;
  }

  void refuse_own_thread() const {
    if (runtime.is_own_thread())
      throw UsageError{"a formula, reporter or callback cannot wait for a monitor of its own "
                       "meter; to end one from there, call request_stop()"};
  }

  Plan plan;
  Runtime& runtime = plan.commons->runtime;
  MonitorId id = runtime.next_id();
  std::shared_ptr<Journal> journal =
      std::make_shared<Journal>(plan.on_notice, [this] { ask(requests::Stop{}); });
  ChannelPtr<Frame> first_formula = runtime.bus().channel(Topic<Frame>{id});

private:
  [[nodiscard]] Topic<Frame> next_stage() const { return {id, formulas_.size()}; }

  void add_steps(std::vector<CustomStep> steps) {
    const Patience patience{plan.patience, [this] {
                              return plan.interrupted ? plan.interrupted() : stopping_ || clocked_;
                            }};
    for (auto& step : steps) {
      // A formula that is left behind may still use the actor system.
      step.make = [make = step.make, commons = plan.commons](const Host& host) {
        return make(host);
      };
      custom_columns_.insert(custom_columns_.end(), step.outputs.begin(), step.outputs.end());
      formulas_.push_back(spawn<CustomActor>(runtime, next_stage(), std::move(step),
                                             Host{id, plan.selection, &runtime.system()}, patience,
                                             journal));
    }
  }

  std::atomic<bool> stopping_ = false;
  std::atomic<bool> clocked_ = plan.period.count() != 0;
  std::vector<ColumnPtr> custom_columns_;
  ChannelPtr<MonitorRequest> requests_ = runtime.bus().channel(Topic<MonitorRequest>{id});
  std::promise<Summary> summary_promise_;
  std::shared_future<Summary> summary_ = summary_promise_.get_future().share();
  std::mutex stop_mutex_;
  std::mutex attached_mutex_;
  std::map<Attachment, ActorPtr<Actor>> attached_;
  ActorPtr<TotalsActor> totals_;
  std::vector<ActorPtr<Actor>> formulas_;
  ActorPtr<MonitorActor> monitor_;
};

Monitor::Monitor(Plan plan) : pipeline_{std::make_unique<Pipeline>(std::move(plan))} {}

Monitor::Monitor(Monitor&& other) noexcept = default;

Monitor& Monitor::operator=(Monitor&& other) noexcept {
  const Monitor replaced{std::move(*this)};
  pipeline_ = std::move(other.pipeline_);
  return *this;
}

Monitor::~Monitor() {
  if (pipeline_)
    pipeline_->stop();
}

MonitorId Monitor::id() const {
  return pipeline_->id;
}

const About& Monitor::about() const {
  return pipeline_->plan.about;
}

void Monitor::every(std::chrono::nanoseconds period) {
  check_period(period);
  pipeline_->ask(requests::SetPeriod{period});
}

void Monitor::aggregate(Aggregator aggregator) {
  pipeline_->runtime.bus().publish(Topic<Aggregator>{id()}, std::move(aggregator));
}

void Monitor::tick(std::any data) {
  pipeline_->ask_and_wait(
      [&](requests::Done done) { return requests::CustomTick{std::move(data), std::move(done)}; });
}

void Monitor::feed(Frame frame) {
  pipeline_->refuse_own_thread();
  frame.tick.mergeable = false;
  frame.tick.phase = Phase::regular;
  pipeline_->first_formula->publish(std::move(frame));
}

Monitor::Attachment Monitor::attach(Recipe<Reporter> reporter) {
  return pipeline_->attach(spawn<ReporterActor>(pipeline_->runtime, id(), std::move(reporter),
                                                about(), *pipeline_->journal));
}

Monitor::Attachment Monitor::on_frame(std::function<void(const Frame&)> callback) {
  return attach({"a frame callback", [callback = std::move(callback)] {
                   return std::make_unique<CallbackReporter>(callback);
                 }});
}

Monitor::Attachment Monitor::on_counters(const Target& target,
                                         std::function<void(const PCReport&)> callback) {
  const auto& targets = pipeline_->plan.selection.targets;
  if (std::ranges::find(targets, target) == targets.end())
    throw UsageError{"'" + target.name + "' is not a target of this monitor"};
  return pipeline_->attach(spawn<CounterTapActor>(pipeline_->runtime,
                                                  Topic<PCReport>{id(), 0, target},
                                                  std::move(callback), *pipeline_->journal));
}

void Monitor::detach(Attachment attachment) {
  pipeline_->detach(attachment);
}

Diagnostics& Monitor::diagnostics() {
  return *pipeline_->journal;
}

void Monitor::request_stop() {
  pipeline_->ask(requests::Stop{});
}

Summary Monitor::stop() {
  return pipeline_->stop();
}

void Monitor::abandon() {
  pipeline_->detach_all();
  stop();
}

std::exception_ptr Monitor::failure() const {
  return pipeline_->journal->failure();
}

} // namespace ergon
