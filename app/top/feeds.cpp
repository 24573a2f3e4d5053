#include <ergon/app/top/feeds.hpp>

#include <ergon/bus/error.hpp>

#include <algorithm>
#include <sys/eventfd.h>

namespace ergon::app {

Feeds::Feeds(MeterSettings meter, MonitorSettings settings, bool light)
    : meter_settings_{std::move(meter)}, settings_{std::move(settings)},
      news_{::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)}, in_sight_{settings_.by} {
  settings_.on_end = [this] { ::eventfd_write(descriptor(), 1); };
  settings_.on_notice = [this](const std::string& text) {
    constexpr std::size_t most_notices = 100;
    const std::lock_guard lock{mutex_};
    if (notices_.size() < most_notices && std::ranges::count(notices_, text) == 0)
      notices_.push_back(text);
  };
  try {
    start(light ? "bpf" : meter_settings_.backend);
  } catch (const UsageError&) {
    throw;
  } catch (const Error&) {
    if (!light)
      throw;
    settings_.events = {"page-faults"};
    start("procfs");
  }
}

void Feeds::start(const std::string& backend) {
  meter_settings_.backend = backend;
  meter_.emplace(meter_settings_);
  turn_to(in_sight_);
}

void Feeds::turn_to(Split by) {
  if (!monitors_.contains(by)) {
    settings_.by = by;
    auto& monitor = monitors_.emplace(by, meter_->monitor(settings_)).first->second;
    monitor.on_frame([this, by](const Frame& frame) {
      {
        const std::lock_guard lock{mutex_};
        boards_[by].add(frame);
      }
      if (by == in_sight_)
        ::eventfd_write(descriptor(), 1);
    });
  }
  in_sight_ = by;
}

void Feeds::take_news() {
  eventfd_t count = 0;
  ::eventfd_read(descriptor(), &count);
  for (const auto& [by, monitor] : monitors_)
    if (const auto failure = monitor.failure())
      std::rethrow_exception(failure);
}

void Feeds::with_board(const std::function<void(const top::Board&)>& read) {
  const std::lock_guard lock{mutex_};
  read(boards_[in_sight_]);
}

void Feeds::reset_totals() {
  const std::lock_guard lock{mutex_};
  for (auto& [by, board] : boards_)
    board.reset();
}

std::vector<std::string> Feeds::notices() {
  const std::lock_guard lock{mutex_};
  return notices_;
}

AnomalyCounts Feeds::stop() {
  AnomalyCounts most{};
  // The monitors share their sensors, so a sum would count one loss several times.
  for (auto& [by, monitor] : monitors_)
    std::ranges::transform(most, monitor.stop().anomalies, most.begin(), std::ranges::max);
  return most;
}

} // namespace ergon::app
