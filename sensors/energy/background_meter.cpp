#include <ergon/sensors/energy/background_meter.hpp>

#include <fmt/format.h>

namespace ergon {

BackgroundMeter::BackgroundMeter(MeterInfo about, Sampler sampler)
    : EnergyMeter{std::move(about)}, sampler_{std::move(sampler)} {}

Tally BackgroundMeter::read(double now_seconds, Diagnostics& diagnostics) {
  return feed_ ? feed_->read(now_seconds, diagnostics) : Tally{};
}

void BackgroundMeter::start() {
  stop();
  started_seconds_ = monotonic_seconds();
  feed_.emplace(fmt::format("the {} meter ({})", info.device, info.source));
  // Each start gets its own copy of the step, and so of what the step remembers.
  worker_.emplace(sampler_.pause_seconds, [this, step = sampler_.step](const StopSignal& signal) {
    try {
      step(*feed_, signal);
    } catch (const std::exception& error) {
      feed_->fail(error.what());
    }
  });
}

void BackgroundMeter::stop() {
  worker_.reset();
  feed_.reset();
}

void BackgroundMeter::await_first_reading() {
  feed_->await_news(started_seconds_ + sampler_.start_seconds);
}

} // namespace ergon
