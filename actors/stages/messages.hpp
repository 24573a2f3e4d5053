#pragma once

#include <ergon/actors/stages/journal.hpp>
#include <ergon/bus/delivery/bus.hpp>
#include <ergon/bus/reporter.hpp>

namespace ergon {

/// From a clock to its monitors, on the topic whose index is the period in nanoseconds.
struct ClockTick {
  std::uint64_t serial = 0;
  std::uint64_t deadlines = 1; ///< More than one if the tick was late.
};

/// From a monitor through each of its sensors in turn and back. The topic's index is the stage.
struct MonitorTick {
  Frame frame;                 ///< Holds the tick, and the readings of the earlier stages.
  std::int64_t steady_ns = -1; ///< When the first sensor read.
};

/// From a monitor to the sensor whose id is the topic's index.
struct SensorCommand {
  enum class Verb { start, stop };

  Verb verb = Verb::start;
  MonitorId monitor = 0;
  std::uint64_t stage = 0;
  Selection selection;
  std::shared_ptr<Journal> journal;
};

/// A sensor's answer to a SensorCommand, on the monitor's topic.
struct SensorAcknowledgement {
  std::exception_ptr failure;
};

/// From a monitor's last stage to its reporters. The last one carries the summary.
struct PowerReport {
  Frame frame;
  std::shared_ptr<const Summary> summary;
};

/// How many frames wait for a formula or reporter before live ones merge and others wait.
inline constexpr std::size_t frame_queue_capacity = 64;

[[nodiscard]] QueuePolicy<Frame> merging_frames(Diagnostics& diagnostics);
[[nodiscard]] QueuePolicy<PowerReport> merging_reports(Diagnostics& diagnostics);

} // namespace ergon
