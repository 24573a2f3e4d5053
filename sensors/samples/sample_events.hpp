#pragma once

#include <ergon/bus/diagnostics.hpp>
#include <ergon/bus/target.hpp>
#include <ergon/sensors/samples/sample_settings.hpp>
#include <ergon/sensors/sched/perf_rings.hpp>

namespace ergon {

/// The perf events that take the samples.
///
/// Events on a target's threads, which their children inherit, disturb nothing else. But a process
/// that joins a target by its name or cgroup would be missed until the next tick. So for those, and
/// where it is permitted, each whole CPU is sampled, and the samples of others are dropped.
class SampleEvents {
public:
  /// Throws an Error with the remedy if perf events are closed, or a target is not ours to sample.
  SampleEvents(const SampleSettings& settings, const Selection& selection,
               std::span<const int> cpus);

  [[nodiscard]] bool whole_cpus() const { return whole_cpus_; }
  [[nodiscard]] std::int64_t period_ns() const {
    return static_cast<std::int64_t>(attributes_.sample_period);
  }
  [[nodiscard]] PerfRings& rings() { return rings_; }

  /// Begins to sample whole CPUs, if it does, and says what will not be seen.
  void start(Diagnostics& diagnostics);

  /// Samples a thread and all that it starts. Returns false if it is gone or not ours to sample.
  bool follow(int tid, Diagnostics& diagnostics);

  /// Returns a number, above 0, for the call of `follow` that a sample's event came from.
  [[nodiscard]] std::uint64_t origin_of(std::uint64_t event_id) const;

private:
  perf_event_attr attributes_;
  bool whole_cpus_ = false;
  bool open_ended_ = false;
  PerfRings rings_;
  std::vector<std::uint64_t> first_ids_; ///< The kernel's ids only rise.
};

/// Throws a UsageError for settings that are out of range.
void check_sample_settings(const SampleSettings& settings);

} // namespace ergon
