#include <ergon/actors/calls/call_profiler.hpp>

#include <ergon/actors/stages/supervised.hpp>
#include <ergon/bus/health.hpp>
#include <ergon/formulas/calls/live_calls.hpp>

#include <algorithm>
#include <condition_variable>
#include <mutex>

namespace ergon {

namespace {

/// The data of the tick that a snapshot forces.
struct SnapshotRequest {
  const void* profiler;
  std::shared_ptr<bool> answered;
};

bool brings_results(const Frame& frame) {
  return std::ranges::any_of(frame.calls, [](const auto& batch) {
    return !batch->calls.empty() || !batch->samples.empty();
  });
}

} // namespace

struct CallProfiler::State {
  enum class Stage { unused, running, ended };

  /// One listener that throws keeps no other from hearing.
  void tell(std::function<void()> Listener::* event) {
    const std::lock_guard lock{listeners_mutex};
    std::exception_ptr failure;
    for (const auto& [listening, listener] : std::map{listeners}) {
      try {
        if (listener.*event && listeners.contains(listening))
          (listener.*event)();
      } catch (...) {
        failure = std::current_exception();
      }
    }
    if (failure)
      std::rethrow_exception(failure);
  }

  std::optional<CallClock> clock;

  std::mutex mutex;
  std::condition_variable changed;
  LiveCalls calls;
  Stage stage = Stage::unused;

  std::recursive_mutex listeners_mutex; ///< Taken before `mutex`, and held while they are called.
  std::map<Listening, Listener> listeners;
  std::uint64_t listenings = 0;
};

class CallProfiler::Feed : public Reporter, public HealthWatcher {
public:
  explicit Feed(std::shared_ptr<State> state) : state_{std::move(state)} {}

  void start(const About& /*about*/) override {
    const std::lock_guard lock{state_->mutex};
    if (state_->stage == State::Stage::ended)
      throw UsageError{"a call profiler serves one monitor; make another for this one"};
    state_->stage = State::Stage::running;
  }

  void report(const Frame& frame) override {
    add(frame);
    // A reporter that keeps throwing misses frames, and with them names that never come again.
    try {
      if (brings_results(frame))
        state_->tell(&Listener::on_results);
    } catch (...) {
      if (diagnostics() != nullptr)
        diagnostics()->notice("a listener of the call profile failed: " + current_exception_text());
    }
  }

  void finish(const Summary& /*summary*/) override {
    const std::lock_guard lock{state_->mutex};
    state_->stage = State::Stage::ended;
    state_->changed.notify_all();
  }

private:
  void add(const Frame& frame) {
    const std::lock_guard lock{state_->mutex};
    state_->changed.notify_all();
    try {
      state_->calls.add(frame);
    } catch (const std::exception& error) {
      state_->stage = State::Stage::ended;
      throw FatalError{std::string{"the call profile has stopped: "} + error.what() +
                       "; it must be among a monitor's reporters from the start"};
    }
    const auto* request = std::any_cast<SnapshotRequest>(&frame.tick.data);
    if (request != nullptr && request->profiler == state_.get())
      *request->answered = true;
  }

  std::shared_ptr<State> state_;
};

CallProfiler::CallProfiler(std::optional<CallClock> clock) : state_{std::make_shared<State>()} {
  state_->clock = clock;
}

Recipe<Reporter> CallProfiler::reporter() const {
  return {"the call profile", [state = state_] { return std::make_unique<Feed>(state); }};
}

CallTree CallProfiler::snapshot() const {
  const std::lock_guard lock{state_->mutex};
  return state_->calls.tree(state_->clock);
}

CallTree CallProfiler::snapshot(Monitor& monitor) const {
  const auto answered = std::make_shared<bool>(false);
  try {
    monitor.tick(SnapshotRequest{state_.get(), answered});
  } catch (const UsageError&) {
    throw;
  } catch (const Error&) {
    monitor.stop(); // It refuses ticks once it has begun to stop, and this waits for the last.
    *answered = true;
  }
  std::unique_lock lock{state_->mutex};
  if (state_->stage == State::Stage::unused)
    throw UsageError{"this call profiler is not among the monitor's reporters"};
  constexpr std::chrono::seconds patience{30};
  if (!state_->changed.wait_for(lock, patience,
                                [&] { return *answered || state_->stage == State::Stage::ended; }))
    throw Error{"the monitor's tick did not reach this call profiler within 30 s"};
  return state_->calls.tree(state_->clock);
}

void CallProfiler::reset() {
  const std::lock_guard in_order{state_->listeners_mutex};
  {
    const std::lock_guard lock{state_->mutex};
    state_->calls.clear();
  }
  state_->tell(&Listener::on_reset);
}

CallProfiler::Listening CallProfiler::listen(Listener listener) {
  const std::lock_guard lock{state_->listeners_mutex};
  return state_->listeners.emplace(Listening{++state_->listenings}, std::move(listener))
      .first->first;
}

void CallProfiler::stop_listening(Listening listening) {
  const std::lock_guard lock{state_->listeners_mutex};
  state_->listeners.erase(listening);
}

} // namespace ergon
