#include <ergon/actors/regions/region_core.hpp>

#include <ergon/actors/regions/forks.hpp>
#include <ergon/bus/error.hpp>

#include <algorithm>
#include <fmt/format.h>
#include <pthread.h>

namespace ergon {

namespace {

/// The lanes of all threads and cores. Either can end first, so one lock serves them all.
struct OpenLanes {
  std::mutex mutex;
  std::set<RegionLane*> lanes;

  void close(RegionLane& lane) {
    lane.core = nullptr;
    lane.counters.reset();
    lanes.erase(&lane);
  }
};

// Threads may end after static objects have, so this is never destroyed.
OpenLanes& open_lanes() {
  static auto& all = []() -> OpenLanes& {
    ::pthread_atfork([] { open_lanes().mutex.lock(); }, [] { open_lanes().mutex.unlock(); },
                     [] {
                       auto& inherited = open_lanes();
                       while (!inherited.lanes.empty())
                         inherited.close(**inherited.lanes.begin());
                       inherited.mutex.unlock();
                     });
    return *new OpenLanes;
  }();
  return all;
}

std::shared_ptr<RegionLane> open_lane(RegionCore& core) {
  auto lane = std::make_shared<RegionLane>(core);
  const std::lock_guard lock{open_lanes().mutex};
  open_lanes().lanes.insert(lane.get());
  return lane;
}

void add_tallies(RegionLane& lane, std::map<std::string, RegionTally>& sums) {
  const std::lock_guard lock{lane.mutex};
  for (const auto& [name, tally] : lane.tallies)
    if (tally.calls > 0)
      sums[name].add(tally.total(lane.events));
}

std::vector<std::string> region_events(const RegionSettings& settings, const RegionPower& power,
                                       bool hardware_counters) {
  std::vector<std::string> events;
  for (const auto& list : {settings.events.value_or(default_events(hardware_counters)),
                           power.estimate.make()->needs().events})
    std::ranges::copy_if(list, std::back_inserter(events),
                         [&](const auto& name) { return std::ranges::count(events, name) == 0; });
  if (events.size() > most_region_events)
    throw UsageError{fmt::format("{} events are too many for a region; the limit is {}",
                                 events.size(), most_region_events)};
  return events;
}

thread_local bool thread_has_ended = false;

} // namespace

/// One thread's lanes, which hand their totals to their cores when it ends.
class ThreadLanes {
public:
  std::shared_ptr<RegionLane> of(RegionCore& core) {
    for (const auto& lane : lanes_)
      if (lane->core == &core)
        return lane;
    std::erase_if(lanes_, [](const auto& lane) { return lane->core == nullptr; });
    return lanes_.emplace_back(open_lane(core));
  }

  ~ThreadLanes() {
    thread_has_ended = true;
    const std::lock_guard lock{open_lanes().mutex};
    for (const auto& lane : lanes_) {
      if (RegionCore* core = lane->core)
        add_tallies(*lane, core->ended_threads_);
      open_lanes().close(*lane);
    }
  }

private:
  std::vector<std::shared_ptr<RegionLane>> lanes_;
};

void RegionTally::add(const Cost& cost) {
  calls += cost.calls;
  wall_seconds += cost.wall_seconds;
  too_short = too_short || cost.too_short;
  sums.cpu_seconds.add(cost.cpu_seconds);
  sums.joules.add(cost.joules);
  auto* sum = sums.counts.begin();
  for (const auto& count : cost.counts())
    sum++->add(count);
}

Cost RegionTally::total(Cost::Events events) const {
  Cost cost{std::move(events), {}, sums};
  cost.calls = calls;
  cost.wall_seconds = wall_seconds;
  cost.too_short = too_short;
  return cost;
}

RegionLane::RegionLane(RegionCore& owner)
    : core{&owner}, events{std::make_shared<const std::vector<std::string>>(owner.events)},
      estimator{owner.power.estimate, owner.events} {
  if (owner.plan)
    counters.emplace(*owner.plan, owner.journal);
}

RegionTally& RegionLane::tally(std::string_view name) {
  constexpr std::size_t most_names = 10'000;
  if (const auto found = tallies.find(name); found != tallies.end())
    return found->second;
  return tallies[std::string{tallies.size() < most_names ? name : "[more]"}];
}

RegionCore::RegionCore(const RegionSettings& settings)
    : RegionCore{settings, has_hardware_counters(settings.meter.roots)} {}

RegionCore::RegionCore(const RegionSettings& settings, bool hardware_counters)
    : journal{settings.on_notice, [] {}}, power{settings, hardware_counters},
      events{region_events(settings, power, hardware_counters)}, forks_{forks_so_far()} {
  if (settings.scope == Scope::thread) {
    std::vector<Event> resolved;
    resolved.reserve(events.size());
    for (const auto& name : events)
      resolved.push_back(resolve_event(name, settings.meter.roots));
    plan.emplace(std::move(resolved), CounterSource::kernel(), journal);
  }
  if (!plan || power.from_monitor) {
    MonitorSettings own{.events = plan ? std::vector<std::string>{} : events,
                        .power = settings.power,
                        .on_notice = [this](const std::string& text) { journal.notice(text); },
                        .custom = settings.custom};
    // A thread's region sees its process's figures as of the ticks before its two ends.
    if (plan)
      own.period = power.resolution / 4;
    gauge.emplace(settings.meter, std::move(own));
  } else {
    power.estimate.make()->start(journal);
  }
  if (!plan)
    shared_lane_ = open_lane(*this);
}

RegionCore::~RegionCore() {
  const std::lock_guard lock{open_lanes().mutex};
  for (auto* lane : std::set{open_lanes().lanes})
    if (lane->core == this)
      open_lanes().close(*lane);
}

bool RegionCore::inherited() const {
  return forks_ != forks_so_far();
}

std::shared_ptr<RegionLane> RegionCore::lane() {
  if (shared_lane_ || thread_has_ended)
    return shared_lane_;
  thread_local ThreadLanes lanes;
  return lanes.of(*this);
}

std::map<std::string, Cost> RegionCore::totals() {
  const std::lock_guard lock{open_lanes().mutex};
  auto sums = ended_threads_;
  for (auto* lane : open_lanes().lanes)
    if (lane->core == this)
      add_tallies(*lane, sums);
  const auto names = std::make_shared<const std::vector<std::string>>(events);
  std::map<std::string, Cost> costs;
  for (const auto& [name, tally] : sums)
    costs.emplace(name, tally.total(names));
  return costs;
}

void RegionCore::explain_fallback() {
  if (explained_ || explained_.exchange(true))
    return;
  journal.notice(fmt::format("regions under {:g} s are too short for the meter, so their joules "
                             "are estimated",
                             std::chrono::duration<double>{power.resolution}.count()));
  power.estimate.make()->start(journal);
}

} // namespace ergon
