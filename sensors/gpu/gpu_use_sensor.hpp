#pragma once

#include <ergon/bus/sensor.hpp>
#include <ergon/sensors/energy/worker.hpp>
#include <ergon/sensors/gpu/gpu_use.hpp>

#include <mutex>

namespace ergon {

/// Adds the reading DEVICE_use, in busy seconds, for the GPUs of one source: the total on the
/// machine's row, and each process's part as a ProcessAmount. A thread samples the source, and
/// each sample holds until the next, so that ticks of any length get their part.
class GpuUseSensor : public Sensor {
public:
  explicit GpuUseSensor(UseSource source);

  void start(MonitorId monitor, const Selection& selection, Diagnostics& diagnostics) override;
  void read(const Tick& tick, Diagnostics& diagnostics) override;
  void fill(MonitorId monitor, Frame& frame, Diagnostics& diagnostics) override;
  void stop(MonitorId monitor) override;

private:
  struct Busy {
    std::map<int, double> seconds_of_pid;
    bool known = false;
    bool partial = false;

    void add(const std::map<int, double>& amounts, double factor, bool are_partial);
  };

  void sample();
  void advance();

  UseSource source_;
  std::vector<ColumnPtr> columns_;
  std::map<MonitorId, std::vector<Busy>> unfilled_;

  std::mutex mutex_; ///< Guards the next four, which the worker shares.
  std::vector<GpuUse> latest_;
  double advanced_seconds_ = 0;
  std::vector<Busy> unread_;
  std::string failure_;

  std::optional<Worker> worker_;
};

} // namespace ergon
