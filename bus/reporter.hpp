#pragma once

#include <ergon/bus/anomaly.hpp>
#include <ergon/bus/frame.hpp>

namespace ergon {

/// How a monitor's figures are made, and which of them the user asked to see.
struct About {
  std::string backend;        ///< "bpf", "perf", "procfs" or "replay".
  std::string formula;        ///< The formula that gives `joules`.
  bool guest = false;         ///< The figures are those of a virtual machine.
  bool shows_machine = false; ///< The machine, other and idle rows are part of the output.
};

struct Summary {
  Frame totals; ///< All ticks as one: its interval is their sum.
  std::uint64_t ticks = 0;
  AnomalyCounts anomalies{};
};

/// Takes a monitor's results somewhere. It may block: frames that queue meanwhile merge into one
/// longer interval. It throws FatalError if it can never write again.
class Reporter {
public:
  virtual ~Reporter() = default;

  virtual void start(const About& /*about*/) {}
  virtual void report(const Frame& frame) = 0;

  /// Called once, after the last frame.
  virtual void finish(const Summary& /*summary*/) {}
};

} // namespace ergon
