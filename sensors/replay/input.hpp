#pragma once

#include <ergon/sensors/replay/feed.hpp>
#include <ergon/sensors/replay/replay_source.hpp>

#include <poll.h>

namespace ergon::replay {

enum class Arrival {
  record,
  pause,  ///< Nothing has come for a while, so all ticks but the newest are whole.
  hangup, ///< No sensor has been connected for a while, so all ticks are whole.
  end,
};

/// Where records come from, in nearly the order of their times.
class Input {
public:
  virtual ~Input() = default;

  /// Waits for a record or one of the other arrivals.
  virtual Arrival next(Record& record, Diagnostics& diagnostics) = 0;

  /// By how many ticks its records may be out of order.
  [[nodiscard]] virtual std::size_t window_ticks() const = 0;

  [[nodiscard]] virtual int port() const { return 0; }
};

inline constexpr std::string_view listen_prefix = "listen:";

/// Opens a file or named pipe, or standard input for "-". Throws an Error if it cannot.
[[nodiscard]] Descriptor open_input(const std::string& path);
[[nodiscard]] std::string name_of_input(const std::string& path);

[[nodiscard]] std::unique_ptr<Input> open_files(const ReplaySettings& settings, Intake& intake);

/// Listens on "[HOST:]PORT" for sensors, which may leave and come back, until it is stopped.
[[nodiscard]] std::unique_ptr<Input> open_listener(std::string_view address, int stop,
                                                   Intake& intake);

/// Waits until a descriptor has something to read. Returns false after a pause, if `briefly` is
/// set.
bool wait_for_input(std::span<pollfd> descriptors, bool briefly);

} // namespace ergon::replay
