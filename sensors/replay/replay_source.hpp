#pragma once

#include <ergon/bus/diagnostics.hpp>
#include <ergon/bus/frame.hpp>

#include <optional>

namespace ergon {

struct ReplaySettings {
  /// Files, folders of files, "-" for standard input, or one "listen:[HOST:]PORT".
  std::vector<std::string> inputs;

  /// Which host's HWPC reports to take. If it is empty, the inputs must hold only one host's.
  std::string sensor;

  bool per_core = false;

  /// A descriptor that ends the inputs once it is readable, or -1. It is never read or closed.
  int stop = -1;
};

/// Turns HWPC reports, or Ergon's own JSON or CSV, into the frames that sensors would have made.
/// It looks some ticks ahead, so the first frame has the columns of those that follow it closely.
class ReplaySource {
public:
  /// Opens every input. Throws if one cannot be opened.
  explicit ReplaySource(const ReplaySettings& settings);
  ~ReplaySource();

  /// Waits for the next tick in order of time. Returns none once the inputs have ended or been
  /// stopped, and all that was read is handed out. Throws for an input with nothing usable.
  [[nodiscard]] std::optional<Frame> next(Diagnostics& diagnostics);

  /// The port that it listens on, or 0.
  [[nodiscard]] int port() const;

  /// The host whose HWPC reports it has read, if any.
  [[nodiscard]] const std::string& sensor() const;

  /// Whether the rows read so far say that they are a virtual machine's.
  [[nodiscard]] bool guest() const;

private:
  class State;
  std::unique_ptr<State> state_;
};

} // namespace ergon
