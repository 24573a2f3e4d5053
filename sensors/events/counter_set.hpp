#pragma once

#include <ergon/sensors/events/counter_plan.hpp>

#include <functional>

namespace ergon {

/// A plan's counters, open for some tasks, or for every task on some CPUs.
class CounterSet {
public:
  enum class Inheritance { none, threads, all };

  struct Placement {
    std::vector<int> tasks; ///< -1 alone stands for every task.
    std::vector<Cpu> cpus;  ///< Empty for counters that follow their task to any CPU.
    Inheritance inheritance = Inheritance::none;
  };

  /// Gets an event's position, the core (-1 for any) and a count, scaled if it was multiplexed.
  using Receiver = std::function<void(std::size_t event, int core, Figure count)>;

  /// Gets the core (-1 for any) and the nanoseconds that the tasks ran there.
  using TimeReceiver = std::function<void(int core, double nanoseconds)>;

  /// Opens the counters and takes their baseline. Tasks and CPUs that are gone are passed by.
  CounterSet(const CounterPlan& plan, CounterSource& source, const Placement& placement);
  CounterSet(const CounterSet&) = delete;
  CounterSet& operator=(const CounterSet&) = delete;
  ~CounterSet();

  /// The errno value that kept the counters from opening, or 0. They open all or not at all.
  [[nodiscard]] int error() const { return error_; }
  [[nodiscard]] std::size_t descriptors() const;
  [[nodiscard]] std::vector<int> tasks() const;

  /// Hands out what was counted since the previous call, and returns how long the tasks ran.
  /// Times by core come only from a software group, which is never multiplexed.
  double read(const Receiver& receive, const TimeReceiver& receive_time = {});

  /// Whether the latest read found a CPU's counters stopped, as they are once it has been offline.
  [[nodiscard]] bool stalled() const { return stalled_; }

  /// Whether the latest read failed for some counter, whose figures the next one then includes.
  [[nodiscard]] bool behind() const { return behind_; }

  void close(int task);

private:
  struct Member {
    int handle;
    std::size_t event;
    CounterReading seen;
  };

  struct Group {
    std::size_t index; ///< As the plan numbers groups.
    int cpu;
    int core;
    bool software;
    std::vector<Member> members;
  };

  /// The groups whose times add up: those of one task, or those of one CPU that count every task.
  struct Unit {
    int task;
    std::vector<Group> groups;
  };

  struct Share {
    std::size_t event;
    int core;
    double count;
  };

  int open_all(const Placement& placement);
  int open_one(const CounterPlan::Counter& counter, const Cpu& cpu, Inheritance inheritance,
               Unit& unit);
  bool take_baseline();
  void close_unit(Unit& unit);
  double read_unit(Unit& unit, const Receiver& receive, const TimeReceiver& receive_time);

  const CounterPlan& plan_;
  CounterSource& source_;
  std::vector<Unit> units_;
  int error_ = 0;
  bool stalled_ = false;
  bool behind_ = false;
};

} // namespace ergon
