#include <ergon/sensors/probe/stamp_clock.hpp>

#include <ergon/sensors/system/attribute.hpp>
#include <ergon/sensors/system/clocks.hpp>

#include <cmath>

namespace ergon {

StampClock::StampClock(bool cycles) : cycles_{cycles}, shift_ns_{unix_less_monotonic_ns()} {}

bool StampClock::cycles_usable() {
#ifdef __x86_64__
  return read_attribute("/sys/devices/system/clocksource/clocksource0/current_clocksource") ==
         "tsc";
#else
  return false;
#endif
}

StampClock::Reading StampClock::read() const {
  Reading best;
  // We can be preempted between the two clocks, so the quickest of several tries counts.
  for (std::uint64_t tries = 0, quickest = UINT64_MAX; tries < 4; ++tries) {
    const auto before = probe::read_stamp(cycles_);
    const auto ns = monotonic_ns() + shift_ns_;
    if (const auto took = probe::read_stamp(cycles_) - before; took < quickest) {
      quickest = took;
      best = {before + took / 2, ns};
    }
  }
  return best;
}

void StampClock::synchronise() {
  latest_ = read();
  if (!cycles_)
    return;
  // The counter may stop, restart or run on while the machine sleeps.
  const auto stamps = static_cast<double>(static_cast<std::int64_t>(latest_.stamp - first_.stamp));
  const auto ns = static_cast<double>(latest_.ns - first_.ns);
  constexpr double settled_ns = 1e9;
  if (stamps <= 0 || (ns > settled_ns && std::abs(stamps * ns_per_stamp() / ns - 1) > 0.01))
    first_ = latest_;
  else if (ns > 0)
    scale_ = std::llround(ns / stamps * (1LL << 32));
}

std::int64_t StampClock::steadied(std::int64_t unix_ns) const {
  return unix_ns - unix_less_monotonic_ns() + shift_ns_;
}

} // namespace ergon
