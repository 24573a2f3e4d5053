#pragma once

#include <ergon/sensors/energy/energy_meter.hpp>
#include <ergon/sensors/energy/power_feed.hpp>
#include <ergon/sensors/energy/worker.hpp>

namespace ergon {

/// How to get samples from a source that may block.
struct Sampler {
  /// Feeds one sample, or all of a stream until it ends. It throws an Error to report a failure.
  std::function<void(PowerFeed&, const StopSignal&)> step;
  double pause_seconds = 1;
  double start_seconds = 0.1; ///< The longest that a monitor's start waits for the first sample.
};

/// Runs a sampler on a thread of its own between `start` and `stop`.
class BackgroundMeter : public EnergyMeter {
public:
  BackgroundMeter(MeterInfo about, Sampler sampler);

  Tally read(double now_seconds, Diagnostics& diagnostics) override;
  void start() override;
  void stop() override;
  void await_first_reading() override;

private:
  Sampler sampler_;
  double started_seconds_ = 0;
  std::optional<PowerFeed> feed_;
  std::optional<Worker> worker_;
};

} // namespace ergon
