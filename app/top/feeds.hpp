#pragma once

#include <ergon/actors/meter.hpp>
#include <ergon/bus/descriptor.hpp>
#include <ergon/reporters/top/board.hpp>

#include <atomic>
#include <map>
#include <mutex>

namespace ergon::app {

/// The monitors behind `top`, one for each split that has been shown, with a board each. They go on
/// measuring while out of sight, so their totals have no gaps.
class Feeds {
public:
  /// Starts the monitor of `settings.by`. If `light` is set and the bpf back end is not permitted,
  /// it reads /proc rather than open counters on every thread of the machine.
  Feeds(MeterSettings meter, MonitorSettings settings, bool light);
  Feeds(const Feeds&) = delete;
  Feeds& operator=(const Feeds&) = delete;

  /// Makes a split the one in sight, and starts its monitor if need be.
  void turn_to(Split by);
  [[nodiscard]] Split split() const { return in_sight_; }

  /// Readable after a frame of the split in sight, and after a monitor's end.
  [[nodiscard]] int descriptor() const { return news_.number(); }

  /// Makes `descriptor` unreadable again. Throws what ended a monitor, if anything did.
  void take_news();

  /// Takes a reading for the split in sight without waiting for the clock.
  void hurry() { monitor().tick(); }

  /// Calls `read` with the board in sight, which stays as it is meanwhile.
  void with_board(const std::function<void(const top::Board&)>& read);
  void reset_totals();

  [[nodiscard]] std::vector<std::string> notices();
  [[nodiscard]] Monitor& monitor() { return monitors_.at(in_sight_); }
  [[nodiscard]] const Machine& machine() const { return meter_->machine(); }
  [[nodiscard]] const MeterSettings& meter_settings() const { return meter_settings_; }

  /// Stops all monitors, and returns what they lost or skipped.
  AnomalyCounts stop();

private:
  void start(const std::string& backend);

  MeterSettings meter_settings_;
  MonitorSettings settings_;
  Descriptor news_;
  std::atomic<Split> in_sight_;
  std::mutex mutex_;
  std::map<Split, top::Board> boards_;
  std::vector<std::string> notices_;
  std::optional<Meter> meter_;
  std::map<Split, Monitor> monitors_;
};

} // namespace ergon::app
