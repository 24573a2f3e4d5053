#include <ergon/actors/stages/clock_actor.hpp>

#include <ergon/bus/error.hpp>

namespace ergon {

void check_period(std::chrono::nanoseconds period) {
  if (period.count() != 0 && period < std::chrono::milliseconds{1})
    throw UsageError{"the interval must be at least 1ms"};
}

ClockActor::ClockActor(Runtime& runtime, std::chrono::nanoseconds period)
    : Actor{runtime, "clock"}, timer_{period, period}, ticks_{bus().channel(topic(period))},
      port_{watch(timer_.descriptor(), [this] {
        if (const auto deadlines = timer_.take_expirations(); deadlines > 0)
          ticks_->publish({this->runtime().next_id(), deadlines});
      })} {}

std::shared_ptr<ClockActor> Clocks::every(std::chrono::nanoseconds period) {
  const std::lock_guard lock{mutex_};
  auto clock = clocks_[period].lock();
  if (!clock)
    clocks_[period] = clock = spawn<ClockActor>(runtime_, period);
  std::erase_if(clocks_, [](const auto& entry) { return entry.second.expired(); });
  return clock;
}

} // namespace ergon
