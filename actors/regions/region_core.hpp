#pragma once

#include <ergon/actors/regions/process_gauge.hpp>
#include <ergon/actors/regions/region_power.hpp>
#include <ergon/actors/stages/journal.hpp>
#include <ergon/sensors/regions/thread_counters.hpp>

#include <thread>

namespace ergon {

/// The total of the regions of one name.
struct RegionTally {
  void add(const Cost& cost);
  [[nodiscard]] Cost total(Cost::Events events) const;

  std::uint64_t open = 0;
  std::uint64_t calls = 0;
  double wall_seconds = 0;
  bool too_short = false;
  Odometers sums;
};

/// What one thread needs for its regions, so that it shares nothing on their entry and exit. The
/// scope of a process has one lane for all threads.
class RegionLane {
public:
  explicit RegionLane(RegionCore& owner);

  /// Finds or adds a name. Past a limit, new names share the tally "[more]".
  [[nodiscard]] RegionTally& tally(std::string_view name);

  std::atomic<RegionCore*> core; ///< Null once its thread or its core has ended, or after a fork.
  std::thread::id thread = std::this_thread::get_id();
  Cost::Events events;
  std::optional<ThreadCounters> counters;

  std::mutex mutex; ///< For what follows. Only a call for the totals contends for it.
  std::map<std::string, RegionTally, std::less<>> tallies;
  RegionEstimator estimator;
  Odometers process; ///< As of the gauge's latest tick.
  std::uint64_t process_ticks = 0;
};

/// What stands behind a Regions in one process. A fork's child lacks the threads of its monitor,
/// so there it can be neither used nor destroyed.
class RegionCore {
public:
  explicit RegionCore(const RegionSettings& settings);
  RegionCore(const RegionCore&) = delete;
  RegionCore& operator=(const RegionCore&) = delete;
  ~RegionCore();

  [[nodiscard]] bool inherited() const;

  /// The calling thread's lane. It has none while its thread-local objects are being destroyed.
  [[nodiscard]] std::shared_ptr<RegionLane> lane();

  [[nodiscard]] std::map<std::string, Cost> totals();

  /// Says, the first time, that a region was too short and what is assumed in its place.
  void explain_fallback();

  Journal journal;
  RegionPower power;
  std::vector<std::string> events;
  std::optional<ThreadPlan> plan; ///< None in the scope of a process.
  std::optional<ProcessGauge> gauge;

private:
  friend class ThreadLanes;

  RegionCore(const RegionSettings& settings, bool hardware_counters);

  std::uint64_t forks_;
  std::atomic<bool> explained_ = false;
  std::shared_ptr<RegionLane> shared_lane_;
  std::map<std::string, RegionTally> ended_threads_;
};

} // namespace ergon
