#pragma once

#include <ergon/actors/regions/cost.hpp>
#include <ergon/actors/settings.hpp>

#include <atomic>

namespace ergon {

enum class Scope {
  thread,  ///< The thread that starts the region. Entry and exit cost about a system call each.
  process, ///< All threads and descendants. Entry and exit cost a monitor's tick each.
};

struct RegionSettings {
  Scope scope = Scope::thread;

  /// As in MonitorSettings, but `most_region_events` at most.
  std::optional<std::vector<std::string>> events;
  PowerSettings power;
  MeterSettings meter;
  Extensions custom; ///< For a custom formula that `power.formula` names.

  /// The shortest region that the meter resolves. If not given: 200 ms for RAPL, and 2 s for an
  /// external meter.
  std::optional<std::chrono::nanoseconds> resolution;

  /// Hears what Ergon assumed, and what went wrong, on any thread.
  std::function<void(const std::string&)> on_notice;
};

class RegionCore;
class RegionLane;
struct RegionTally;

/// Measures blocks of code, and keeps a total for each name.
///
///     Regions regions;
///     Region sorting{regions, "sort"};
///     std::ranges::sort(numbers);
///     std::cout << sorting.stop() << '\n';
///
/// Any thread may use it. In the child of a fork it starts afresh, with no totals.
class Regions {
public:
  /// Throws a UsageError for settings that can never work, and an Error for those that do not here.
  explicit Regions(RegionSettings settings = {});
  Regions(const Regions&) = delete;
  Regions& operator=(const Regions&) = delete;
  ~Regions();

  /// The regions that have ended, on all threads. A region includes those nested in it, so one that
  /// begins inside another of its own name adds only a call.
  [[nodiscard]] std::map<std::string, Cost> totals();

private:
  friend class Region;

  [[nodiscard]] RegionCore& core();

  RegionSettings settings_;
  std::atomic<RegionCore*> core_;
};

/// One block of code, measured from construction until `stop` or destruction.
///
/// Only its wall time is known if it ends after its Regions, in the child of a fork, or, in the
/// scope of a thread, on another thread.
class Region {
public:
  Region(Regions& regions, std::string_view name);
  Region(const Region&) = delete;
  Region& operator=(const Region&) = delete;
  ~Region();

  /// Ends the region. Later calls return the same.
  Cost stop();

private:
  void finish();

  /// Gives the cost its joules, and adds it to its name's total.
  void settle(RegionCore& core, Cost& cost);

  std::shared_ptr<RegionLane> lane_;
  RegionTally* tally_ = nullptr;
  bool outermost_ = false;
  Odometer process_cpu_seconds_;
  Odometer process_joules_;
  std::chrono::steady_clock::time_point began_;
  std::optional<Odometers> start_;
  std::optional<Cost> cost_;
};

} // namespace ergon
