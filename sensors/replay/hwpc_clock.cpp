#include <ergon/sensors/replay/hwpc_clock.hpp>

#include <algorithm>

namespace ergon::replay {

namespace {

/// A step of more than this many periods has lost a tick.
constexpr double gap_periods = 1.5;

bool is_machine_wide(const Entry& entry, Role role) {
  return role != Role::core || entry.subject->row.kind == Kind::machine;
}

/// Returns the enabled time of a group that runs all the time, or NaN if the tick has none.
double machine_enabled_ns(const PendingTick& tick, HwpcEvents& events) {
  std::pair best{Role::core, 0.0};
  for (const auto& entry : tick.entries) {
    if (entry.subject->row.kind != Kind::machine || !(entry.sample.enabled_ns > 0))
      continue;
    const auto role = events.slot_of(tick, entry).role;
    best = std::max(best, {role, entry.sample.enabled_ns});
  }
  return best.second > 0 ? best.second : Figure{}.value;
}

/// What the enabled times of some ticks show.
struct Survey {
  double period_ns;
  std::size_t machine_steps = 0;
  std::size_t machine_rises = 0; ///< Steps of about a tick or more.
  std::size_t target_times = 0;
  std::size_t target_rises = 0;
  std::size_t target_falls = 0;
  std::size_t tick_lengths = 0; ///< Targets' times that are the length of their tick.
  std::map<std::pair<const Subject*, std::size_t>, double> before;

  void add(const PendingTick& tick, HwpcEvents& events) {
    const auto length_ns = machine_enabled_ns(tick, events);
    for (const auto& entry : tick.entries) {
      const auto enabled = entry.sample.enabled_ns;
      const auto slot = events.slot_of(tick, entry);
      const auto [old, is_new] = before.try_emplace({entry.subject, slot.number}, enabled);
      const auto growth = enabled - std::exchange(old->second, enabled);
      if (std::isnan(growth))
        continue;
      if (!is_machine_wide(entry, slot.role)) {
        add_target(enabled, growth, length_ns);
      } else if (!is_new) {
        ++machine_steps;
        machine_rises += growth > period_ns / 2 ? 1 : 0;
      }
    }
  }

  void add_target(double enabled_ns, double growth_ns, double length_ns) {
    constexpr double tolerance = 0.01;
    const auto near = [&](double time) { return std::abs(enabled_ns - time) <= tolerance * time; };
    ++target_times;
    target_rises += growth_ns > 0 ? 1 : 0;
    target_falls += growth_ns < 0 ? 1 : 0;
    tick_lengths += near(length_ns) || near(period_ns) ? 1 : 0;
  }
};

} // namespace

std::int64_t HwpcClock::advance(const TickWindow& window, HwpcEvents& events, double tsc,
                                Diagnostics& diagnostics) {
  const auto& tick = window.ticks().front();
  previous_ns_ = std::exchange(time_ns_, tick.time_ns);
  if (previous_ns_ >= 0) {
    std::shift_right(steps_ns_.begin(), steps_ns_.end(), 1);
    steps_ns_[0] = static_cast<double>(time_ns_ - previous_ns_);
  }
  if (tick.interval_ns > 0) {
    cumulative_ = false;
    return tick.interval_ns;
  }
  if (!surveyed_)
    survey(window, events);
  const auto enabled_ns = machine_enabled_ns(tick, events);
  interval_ns_ = std::clamp(interval_of(window, enabled_ns, tsc, diagnostics), 1.0, 1e18);
  machine_enabled_ns_ = enabled_ns;
  tsc_ = tsc;
  return std::llrint(interval_ns_);
}

void HwpcClock::survey(const TickWindow& window, HwpcEvents& events) {
  constexpr std::size_t ticks_surveyed = 16;
  Survey seen{period_ns(window)};
  for (std::size_t i = 0; i < std::min(ticks_surveyed, window.ticks().size()); ++i)
    seen.add(window.ticks()[i], events);
  surveyed_ = window.ticks().size() > 1;
  // A third is enough, since a file given twice repeats each report without a rise.
  if (seen.machine_steps > 0)
    cumulative_ = 3 * seen.machine_rises >= seen.machine_steps;
  else if (surveyed_)
    cumulative_ = seen.target_rises > 10 * seen.target_falls;
  tells_cpu_time_ = seen.target_times > 0 ? seen.tick_lengths < seen.target_times : cumulative_;
}

/// Returns the median step between the timestamps around this tick, or 0 if there is none.
double HwpcClock::period_ns(const TickWindow& window) const {
  constexpr std::size_t ticks_ahead = 5;
  std::vector<double> steps;
  std::ranges::copy_if(steps_ns_, std::back_inserter(steps), [](double step) { return step > 0; });
  const auto& ticks = window.ticks();
  for (std::size_t i = 1; i < std::min(ticks_ahead + 1, ticks.size()); ++i)
    steps.push_back(static_cast<double>(ticks[i].time_ns - ticks[i - 1].time_ns));
  std::ranges::sort(steps);
  return steps.empty() ? 0 : steps[(steps.size() - 1) / 2];
}

double HwpcClock::interval_of(const TickWindow& window, double enabled_ns, double tsc,
                              Diagnostics& diagnostics) {
  const bool first = previous_ns_ < 0;
  const bool stated = !cumulative_ && enabled_ns > 0;
  const auto growth = enabled_ns - machine_enabled_ns_;
  const auto step = steps_ns_[0];
  const auto elapsed = cumulative_ && growth > 0 ? growth : step;
  const bool restarted = cumulative_ && growth <= 0;
  follows_ = !first && !restarted;
  starts_ = false;
  const bool steady = elapsed <= gap_periods * (stated ? enabled_ns : interval_ns_);
  if (follows_ && steady && (stated || elapsed * gap_periods >= interval_ns_))
    return stated ? enabled_ns : elapsed;

  const auto period = period_ns(window);
  // The counts of a sensor that was held up cover the whole wait, as its TSC shows. Otherwise the
  // reports in between are lost, and their counts with them.
  if (!first && elapsed > gap_periods * period && !(tsc > gap_periods * tsc_)) {
    if (step > gap_periods * period)
      diagnostics.count(Anomaly::input_gaps, 1);
    follows_ = false;
  }
  if (follows_ && !stated)
    return elapsed;
  starts_ = enabled_ns > 0 && (period == 0 || enabled_ns <= gap_periods * period);
  if (stated || starts_)
    return enabled_ns;
  if (period == 0)
    diagnostics.notice("the input has one tick and does not say its length, so 1 s is assumed");
  return period == 0 ? 1e9 : period;
}

Usage HwpcClock::use(const Sample& sample, Timer& timer) const {
  const auto old = std::exchange(timer, {time_ns_, sample.enabled_ns, sample.running_ns});
  auto enabled = sample.enabled_ns;
  auto running = sample.running_ns;
  Usage usage{{enabled / 1e9}};
  if (cumulative_ && old.time_ns >= 0 && enabled >= old.enabled_ns && !starts_) {
    enabled -= old.enabled_ns;
    running -= old.running_ns;
    usage.seconds = {enabled / 1e9};
    // The time covers lost reports too, so this tick is given its share.
    if (!follows_ || old.time_ns != previous_ns_)
      usage.seconds = {
          enabled / 1e9 * std::min(1.0, interval_ns_ / static_cast<double>(time_ns_ - old.time_ns)),
          Mark::estimated};
  } else if (cumulative_ && enabled > 0 && !starts_ &&
             (!follows_ || enabled > gap_periods * interval_ns_)) {
    usage.seconds = {};
  }
  if (running < enabled)
    usage.scale = running > 0 ? enabled / running : std::numeric_limits<double>::infinity();
  return usage;
}

} // namespace ergon::replay
