#pragma once

#include <ergon/bus/sensor.hpp>
#include <ergon/sensors/samples/sample_settings.hpp>
#include <ergon/sensors/tasks/process.hpp>

#include <chrono>
#include <memory>

namespace ergon {

/// Samples the stacks of one monitor's targets. A tick only notes the time. One thread then unwinds
/// up to there, another finds the names, and a later stage waits for the batch. So a tick has just
/// its own samples, and neither a large symbol table nor a slow server delays it or overflows the
/// kernel's buffers. Any thread may call any method.
class Sampler {
public:
  /// Throws an Error with the remedy if the targets cannot be sampled.
  Sampler(const SampleSettings& settings, const Selection& selection, std::span<const int> cpus);
  Sampler(const Sampler&) = delete;
  Sampler& operator=(const Sampler&) = delete;
  ~Sampler();

  /// Call whenever a process has been given its rows.
  void place(const Process& process);

  /// Call at each tick, once its processes are placed. The first call begins to sample.
  void cut(const Tick& tick, Diagnostics& diagnostics);

  /// Adds the batches up to a frame's tick. It waits for them until `patience` after that tick,
  /// and without limit at the last. Those that are not ready join a later frame.
  void deliver(Frame& frame, std::chrono::nanoseconds patience, Diagnostics& diagnostics);

private:
  struct State;

  std::unique_ptr<State> state_;
};

/// Passes a monitor's ticks to its sampler. It must come after the counter sensor.
class SampleSensor : public Sensor {
public:
  explicit SampleSensor(std::shared_ptr<Sampler> sampler) : sampler_{std::move(sampler)} {}

  void start(MonitorId /*monitor*/, const Selection& /*selection*/,
             Diagnostics& /*diagnostics*/) override {}
  void read(const Tick& tick, Diagnostics& diagnostics) override {
    sampler_->cut(tick, diagnostics);
  }
  void fill(MonitorId /*monitor*/, Frame& /*frame*/, Diagnostics& /*diagnostics*/) override {}
  void stop(MonitorId /*monitor*/) override {}

private:
  std::shared_ptr<Sampler> sampler_;
};

} // namespace ergon
