#pragma once

#include <ergon/actors/runtime/actor.hpp>
#include <ergon/actors/stages/messages.hpp>
#include <ergon/bus/system/timer.hpp>

namespace ergon {

/// Throws a UsageError unless the period is zero, which means no clock, or at least 1 ms.
void check_period(std::chrono::nanoseconds period);

/// Publishes a ClockTick every period.
class ClockActor : public Actor {
public:
  ClockActor(Runtime& runtime, std::chrono::nanoseconds period);

  [[nodiscard]] static Topic<ClockTick> topic(std::chrono::nanoseconds period) {
    return {.index = static_cast<std::uint64_t>(period.count())};
  }

private:
  Timer timer_;
  ChannelPtr<ClockTick> ticks_;
  Registration port_;
};

/// Keeps one clock for each period, for as long as a monitor holds it. A later monitor joins the
/// phase of the clock that is running.
class Clocks {
public:
  explicit Clocks(Runtime& runtime) : runtime_{runtime} {}

  [[nodiscard]] std::shared_ptr<ClockActor> every(std::chrono::nanoseconds period);

private:
  Runtime& runtime_;
  std::mutex mutex_;
  std::map<std::chrono::nanoseconds, std::weak_ptr<ClockActor>> clocks_;
};

} // namespace ergon
