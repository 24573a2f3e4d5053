#include <ergon/sensors/energy/energy_sensor.hpp>

#include <algorithm>
#include <cmath>
#include <fmt/format.h>

namespace ergon {

EnergySensor::EnergySensor(const EnergySettings& settings)
    : set_{settings}, tallies_(set_.meters.size()) {
  for (std::size_t i = 0; i < set_.meters.size(); ++i) {
    add_to_output(i, -1);
    if (const int package = set_.meters[i]->info.package; package >= 0)
      add_to_output(i, package);
  }
  for (const auto& source : set_.gpu_uses)
    parts_.push_back(std::make_unique<GpuUseSensor>(source));
  start_wrap_timer();
}

void EnergySensor::add_to_output(std::size_t meter, int package) {
  const auto name = set_.meters[meter]->info.device + "_joules";
  const Column column{Section::reading, name, "J", Total::sum, -1, package};
  auto output = std::ranges::find_if(outputs_, [&](auto& old) { return *old.column == column; });
  if (output == outputs_.end())
    output = outputs_.insert(output, {make_column(column)});
  output->meters.push_back(meter);
}

void EnergySensor::start_wrap_timer() {
  std::optional<double> shortest;
  for (const auto& meter : set_.meters)
    if (const auto seconds = meter->safe_seconds())
      shortest = std::min(*seconds, shortest.value_or(*seconds));
  if (!shortest)
    return;
  const std::chrono::milliseconds period{std::lround(std::clamp(*shortest, 0.01, 3600.0) * 1000)};
  wrap_timer_.emplace(period, period);
}

std::vector<std::string> EnergySensor::readable_devices() const {
  auto names = devices();
  std::erase_if(names, [this](const auto& name) { return !set_.info_of(name).problem.empty(); });
  return names;
}

void EnergySensor::start(MonitorId monitor, const Selection& selection, Diagnostics& diagnostics) {
  for (const auto& device : devices())
    if (const auto& info = set_.info_of(device); !info.problem.empty())
      diagnostics.notice(fmt::format(
          "{} energy is not measured: {}{}", device, info.problem,
          info.remedy.empty() ? "" : "; run as root, or see `ergon doctor` for a lasting fix"));
  if (filled_.empty())
    set_.start();
  for (const auto& part : parts_)
    part->start(monitor, selection, diagnostics);
  filled_[monitor].assign(tallies_.size(), {});
}

void EnergySensor::read(const Tick& tick, Diagnostics& diagnostics) {
  const double now = monotonic_seconds();
  for (std::size_t i = 0; i < tallies_.size(); ++i)
    tallies_[i] = set_.meters[i]->read(now, diagnostics);
  for (const auto& part : parts_)
    part->read(tick, diagnostics);
}

void EnergySensor::fill(MonitorId monitor, Frame& frame, Diagnostics& diagnostics) {
  auto& before = filled_.at(monitor);
  for (const auto& [column, meters] : outputs_) {
    double joules = 0;
    for (const auto meter : meters)
      joules += tallies_[meter].since(before[meter]);
    frame.add(column)[machine_row] = {joules, Mark::measured};
  }
  before = tallies_;
  for (const auto& part : parts_)
    part->fill(monitor, frame, diagnostics);
}

void EnergySensor::stop(MonitorId monitor) {
  for (const auto& part : parts_)
    part->stop(monitor);
  filled_.erase(monitor);
  if (filled_.empty())
    set_.stop();
}

void EnergySensor::poll(Diagnostics& diagnostics) {
  if (!wrap_timer_ || wrap_timer_->take_expirations() == 0)
    return;
  for (const auto& meter : set_.meters)
    if (meter->safe_seconds())
      meter->read(monotonic_seconds(), diagnostics);
}

} // namespace ergon
