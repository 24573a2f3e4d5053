#include <ergon/actors/regions/process_gauge.hpp>

#include <future>
#include <unistd.h>

namespace ergon {

namespace {

using GaugeAnswer = std::shared_ptr<std::promise<Odometers>>;

} // namespace

ProcessGauge::ProcessGauge(const MeterSettings& meter, MonitorSettings settings)
    : events_{*settings.events} {
  settings.targets = {Target::process(::getpid())};
  monitor_ = Meter{meter}.monitor(std::move(settings));
  monitor_->on_frame([this](const Frame& frame) { add(frame); });
}

void ProcessGauge::add(const Frame& frame) {
  const std::lock_guard lock{mutex_};
  totals_.cpu_seconds.add(frame.at(targets_row, Section::field, columns::cpu_seconds));
  totals_.joules.add(frame.at(targets_row, Section::field, columns::joules));
  for (std::size_t event = 0; event < events_.size(); ++event)
    totals_.counts[event].add(frame.at(targets_row, Section::counter, events_[event]));
  ++ticks_;
  if (const auto* answer = std::any_cast<GaugeAnswer>(&frame.tick.data))
    (*answer)->set_value(totals_);
}

Odometers ProcessGauge::read() {
  auto answer = std::make_shared<std::promise<Odometers>>();
  auto totals = answer->get_future();
  monitor_->tick(std::move(answer));
  return totals.get();
}

void ProcessGauge::refresh(Odometers& copy, std::uint64_t& ticks) {
  if (ticks_ == ticks)
    return;
  const std::lock_guard lock{mutex_};
  copy = totals_;
  ticks = ticks_;
}

} // namespace ergon
