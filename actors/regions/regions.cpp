#include <ergon/actors/regions/regions.hpp>

#include <ergon/actors/regions/region_core.hpp>

namespace ergon {

namespace {

double seconds_since(std::chrono::steady_clock::time_point then) {
  return std::chrono::duration<double>{std::chrono::steady_clock::now() - then}.count();
}

const Odometers& nothing_known() {
  static const auto odometers = [] {
    Odometers unknown;
    unknown.cpu_seconds.add({});
    unknown.joules.add({});
    for (auto& count : unknown.counts)
      count.add({});
    return unknown;
  }();
  return odometers;
}

} // namespace

Regions::Regions(RegionSettings settings)
    : settings_{std::move(settings)}, core_{new RegionCore{settings_}} {}

Regions::~Regions() {
  if (RegionCore* core = core_; !core->inherited())
    delete core;
}

RegionCore& Regions::core() {
  RegionCore* core = core_;
  if (!core->inherited())
    return *core;
  auto fresh = std::make_unique<RegionCore>(settings_);
  return core_.compare_exchange_strong(core, fresh.get()) ? *fresh.release() : *core;
}

std::map<std::string, Cost> Regions::totals() {
  return core().totals();
}

Region::Region(Regions& regions, std::string_view name) : lane_{regions.core().lane()} {
  if (!lane_) {
    began_ = std::chrono::steady_clock::now();
    return;
  }
  auto& core = *lane_->core;
  if (!core.plan)
    start_ = core.gauge->read();
  {
    const std::lock_guard lock{lane_->mutex};
    tally_ = &lane_->tally(name);
    outermost_ = tally_->open++ == 0;
    if (core.plan && core.gauge) {
      core.gauge->refresh(lane_->process, lane_->process_ticks);
      process_cpu_seconds_ = lane_->process.cpu_seconds;
      process_joules_ = lane_->process.joules;
    }
  }
  began_ = std::chrono::steady_clock::now();
  if (core.plan)
    start_ = lane_->counters->read();
}

Region::~Region() {
  try {
    if (!cost_)
      finish();
  } catch (const std::exception&) {
    // Only the monitor of a process throws, and `stop` is there for a caller who wants to know.
    cost_.emplace();
  }
}

Cost Region::stop() {
  if (!cost_)
    finish();
  return *cost_;
}

void Region::finish() {
  RegionCore* core = lane_ ? lane_->core.load() : nullptr;
  if (core == nullptr) {
    cost_.emplace().wall_seconds = seconds_since(began_);
    return;
  }
  if (!core->plan) {
    const double wall_seconds = seconds_since(began_);
    cost_.emplace(lane_->events, *start_, core->gauge->read()).wall_seconds = wall_seconds;
  } else if (lane_->thread == std::this_thread::get_id()) {
    cost_.emplace(lane_->events, *start_, lane_->counters->read());
    cost_->wall_seconds = seconds_since(began_);
  } else {
    cost_.emplace(lane_->events, Odometers{}, nothing_known()).wall_seconds = seconds_since(began_);
  }
  settle(*core, *cost_);
  if (cost_->too_short)
    core->explain_fallback();
}

void Region::settle(RegionCore& core, Cost& cost) {
  const std::lock_guard lock{lane_->mutex};
  cost.too_short = core.power.from_monitor &&
                   std::chrono::duration<double>{cost.wall_seconds} < core.power.resolution;
  if (cost.too_short || !core.power.from_monitor) {
    cost.joules = {};
  } else if (core.plan) {
    core.gauge->refresh(lane_->process, lane_->process_ticks);
    cost.joules =
        share_of_process(lane_->process.joules.since(process_joules_),
                         lane_->process.cpu_seconds.since(process_cpu_seconds_), cost.cpu_seconds);
  }
  if (!cost.joules.known())
    cost.joules = lane_->estimator.joules(cost, core.journal);
  --tally_->open;
  if (outermost_)
    tally_->add(cost);
  else
    ++tally_->calls;
}

} // namespace ergon
