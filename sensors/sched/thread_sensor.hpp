#pragma once

#include <ergon/sensors/counting/counter_sensor.hpp>
#include <ergon/sensors/sched/any_readable.hpp>
#include <ergon/sensors/sched/thread_ledger.hpp>

namespace ergon {

/// A counter sensor that also puts the scheduler's events for its targets in each frame. It serves
/// one monitor. The events come from BPF if the counts do, and else from perf's switch records.
class ThreadSensor : public Sensor {
public:
  ThreadSensor(CountingSetup setup, std::string_view backend);

  [[nodiscard]] const Backend& backend() const { return counters_.backend(); }

  void start(MonitorId monitor, const Selection& selection, Diagnostics& diagnostics) override;
  void read(const Tick& tick, Diagnostics& diagnostics) override;
  void fill(MonitorId monitor, Frame& frame, Diagnostics& diagnostics) override;
  void stop(MonitorId monitor) override { counters_.stop(monitor); }
  [[nodiscard]] int descriptor() const override { return readable_.descriptor(); }
  void poll(Diagnostics& diagnostics) override;

private:
  void open_source(const Selection& selection, Diagnostics& diagnostics);
  void cut_batch(std::int64_t until_ns, Diagnostics& diagnostics);

  CountingSetup setup_;
  FunctionNames functions_;
  ThreadLedger ledger_;
  CounterSensor counters_;
  std::unique_ptr<SchedSource> source_;
  AnyReadable readable_;
  SchedHarvest harvest_;
  SchedBatches batches_;
  bool whole_machine_ = false;
  std::int64_t shift_ns_ = 0; ///< From CLOCK_MONOTONIC to Unix time, as it was at the start.
  std::int64_t cut_ns_ = -1;  ///< Where the next batch begins, once there has been a tick.
};

} // namespace ergon
