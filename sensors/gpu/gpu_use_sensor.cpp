#include <ergon/sensors/gpu/gpu_use_sensor.hpp>

#include <ergon/sensors/energy/tally.hpp>

#include <fmt/format.h>

namespace ergon {

void GpuUseSensor::Busy::add(const std::map<int, double>& amounts, double factor,
                             bool are_partial) {
  for (const auto& [pid, amount] : amounts)
    seconds_of_pid[pid] += amount * factor;
  known = true;
  partial = partial || are_partial;
}

GpuUseSensor::GpuUseSensor(UseSource source)
    : source_{std::move(source)}, unread_(source_.devices.size()) {
  for (const auto& device : source_.devices)
    columns_.push_back(
        make_column({Section::reading, device + "_use", "s", Total::sum, -1, -1, true}));
}

void GpuUseSensor::start(MonitorId monitor, const Selection& /*selection*/,
                         Diagnostics& /*diagnostics*/) {
  constexpr double pause_seconds = 0.25;
  if (!worker_)
    worker_.emplace(pause_seconds, [this](const StopSignal&) { sample(); });
  unfilled_[monitor].assign(columns_.size(), {});
}

void GpuUseSensor::sample() {
  std::vector<GpuUse> uses;
  std::string failure;
  try {
    uses = source_.sample(monotonic_seconds());
  } catch (const std::exception& error) {
    failure = fmt::format("the energy of {} cannot be shared among processes: {}",
                          fmt::join(source_.devices, ", "), error.what());
  }
  const std::lock_guard lock{mutex_};
  advance();
  latest_ = std::move(uses);
  if (!failure.empty())
    failure_ = std::move(failure);
}

void GpuUseSensor::advance() {
  const double now = monotonic_seconds();
  const double elapsed = now - std::exchange(advanced_seconds_, now);
  for (std::size_t gpu = 0; gpu < latest_.size(); ++gpu)
    unread_[gpu].add(latest_[gpu].share_of_pid, elapsed, latest_[gpu].partial);
}

void GpuUseSensor::read(const Tick& /*tick*/, Diagnostics& diagnostics) {
  const std::lock_guard lock{mutex_};
  advance();
  if (!failure_.empty())
    diagnostics.notice(std::exchange(failure_, {}));
  for (std::size_t gpu = 0; gpu < unread_.size(); ++gpu)
    if (const auto busy = std::exchange(unread_[gpu], {}); busy.known)
      for (auto& [monitor, unfilled] : unfilled_)
        unfilled[gpu].add(busy.seconds_of_pid, 1, busy.partial);
}

void GpuUseSensor::fill(MonitorId monitor, Frame& frame, Diagnostics& /*diagnostics*/) {
  for (std::size_t gpu = 0; gpu < columns_.size(); ++gpu) {
    const auto busy = std::exchange(unfilled_.at(monitor)[gpu], {});
    double total = busy.known ? 0 : no_reading;
    for (const auto& [pid, seconds] : busy.seconds_of_pid) {
      total += seconds;
      frame.process_amounts.push_back({columns_[gpu], pid, seconds});
    }
    frame.add(columns_[gpu])[machine_row] = {total, busy.partial ? Mark::partial : Mark::none};
  }
}

void GpuUseSensor::stop(MonitorId monitor) {
  unfilled_.erase(monitor);
  if (unfilled_.empty()) {
    worker_.reset();
    latest_.clear();
  }
}

} // namespace ergon
