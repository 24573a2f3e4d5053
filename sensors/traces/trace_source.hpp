#pragma once

#include <ergon/bus/diagnostics.hpp>
#include <ergon/bus/scheduling.hpp>

#include <functional>

namespace ergon {

struct TraceSettings {
  std::string input; ///< A file, or "-" for standard input. It may be compressed with gzip.

  /// Hears, on the thread that calls `next`, how many of the input's bytes are read. Their total is
  /// 0 for a pipe.
  std::function<void(std::uint64_t bytes, std::uint64_t total_bytes)> on_progress;

  /// A descriptor that ends the input once it is readable, or -1. It is never read or closed.
  int stop = -1;
};

/// Reads the scheduler's events, calls and samples from ftrace text, `trace-cmd report`, `perf
/// script`, trace-event JSON or folded stacks.
class TraceSource {
public:
  /// Throws an Error if the input cannot be opened.
  explicit TraceSource(TraceSettings settings);
  ~TraceSource();

  /// Returns a frame for `Monitor::feed`, with one batch, no columns and no target rows. Its tick
  /// is on the trace's clock, and its interval is above zero. Returns none once the input has ended
  /// or been stopped, and all that was read is handed out. Throws an Error for an input that is no
  /// trace. One that holds nothing of use gives a notice, and one frame.
  [[nodiscard]] std::optional<Frame> next(Diagnostics& diagnostics);

  /// "ftrace", "trace-cmd", "perf script", "trace-event" or "folded", once `next` has returned.
  [[nodiscard]] std::string_view kind() const;

private:
  class State;
  std::unique_ptr<State> state_;
};

} // namespace ergon
