#pragma once

#include <ergon/bus/diagnostics.hpp>
#include <ergon/sensors/sched/function_names.hpp>

struct bpf_object;

namespace ergon {

/// What the kernel has said of a thread, beside its events.
struct ThreadNote {
  int tid = 0;
  int pid = 0;
  int creator = 0;  ///< Of a new thread, else 0.
  std::string name; ///< If empty, a new thread has its creator's, and another keeps its own.
  bool exiting = false;
};

/// What a source had, with times on CLOCK_MONOTONIC.
struct SchedHarvest {
  std::vector<SchedEvent> events; ///< Runs in order of time, one after the other.
  std::vector<std::size_t> run_ends;
  std::vector<ThreadNote> notes; ///< In order of time.
  std::uint64_t lost = 0;

  void end_run() { run_ends.push_back(events.size()); }
};

/// One way to get the scheduler's events from the kernel. It may give those of more threads than
/// the targets have.
class SchedSource {
public:
  virtual ~SchedSource() = default;

  [[nodiscard]] virtual bool switches_only() const = 0;

  /// Becomes readable when `drain` should not wait for the next tick.
  [[nodiscard]] virtual int descriptor() const = 0;

  /// Asks for the events of a thread that has joined a target, and of those that it starts.
  /// Returns false if they are not to be had.
  virtual bool follow(int /*tid*/, Diagnostics& /*diagnostics*/) { return true; }

  /// Adds what happened up to a time, and keeps the rest.
  virtual void drain(std::int64_t until_ns, SchedHarvest& harvest, Diagnostics& diagnostics) = 0;
};

/// Sizes the scheduler's maps among the accounting programs before those load, or leaves all that
/// is the scheduler's out.
void prepare_sched_programs(bpf_object* programs, bool wanted);

[[nodiscard]] std::unique_ptr<SchedSource> make_bpf_sched_source(bpf_object* programs,
                                                                 bool whole_machine,
                                                                 FunctionNames& functions,
                                                                 Diagnostics& diagnostics);

/// Throws an Error with the remedy if perf events are not permitted.
[[nodiscard]] std::unique_ptr<SchedSource> make_perf_sched_source(std::span<const int> cpus);

} // namespace ergon
