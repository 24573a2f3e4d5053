#pragma once

#include <ergon/bus/diagnostics.hpp>
#include <ergon/bus/frame.hpp>

namespace ergon {

/// What the sensors must put in a frame for a formula to work.
struct Needs {
  std::vector<std::string> events;
  bool per_core = false;
  bool machine = false;   ///< The machine's and the other row's CPU time and counters.
  bool frequency = false; ///< The CPUs' frequencies.
};

/// Derives columns from those that a frame already has. It does no I/O, serves one monitor, and is
/// never called twice at once. One that throws is destroyed and made anew.
class Formula {
public:
  virtual ~Formula() = default;

  [[nodiscard]] virtual Needs needs() const { return {}; }

  /// Called once before the first frame, to say what the formula assumes.
  virtual void start(Diagnostics& /*diagnostics*/) {}

  /// Adds the formula's columns, the same ones every time. The frame's interval is above zero, but
  /// any column may be missing from it, as after a sensor's failure.
  virtual void apply(Frame& frame, Diagnostics& diagnostics) = 0;
};

} // namespace ergon
