#pragma once

#include <ergon/sensors/call_traces/call_log.hpp>
#include <ergon/sensors/traces/event_line.hpp>

namespace ergon::traces {

/// Takes the samples out of the lines of `perf script`. A sample is a head, with its frame on the
/// same line or its stack on the following ones:
///
///     NAME [PID/]TID [CPU] [SECONDS:] [PERIOD] [EVENT:] [FRAME]
///         ADDRESS FUNCTION[+OFFSET] [(FILE)]
///
/// Samples of different events do not add up, so only one event's are kept: the first that is no
/// tracepoint, else sched_switch, else the first tracepoint with stacks.
class PerfStacks {
public:
  explicit PerfStacks(CallLog& log) : log_{log} {}

  /// Takes a line with a time.
  void take_head(const EventLine& line);

  /// Takes any other line. Returns whether it was a sample's frame.
  bool take_other(Text text);

  [[nodiscard]] bool in_sample() const { return in_sample_; }
  [[nodiscard]] bool has_samples() const { return rank_ > 0; }

  void finish(const std::string& name, Diagnostics& diagnostics);

private:
  struct Known {
    SymbolId symbol;
    bool named;
  };

  void begin_sample(const EventLine& line, Text rest, bool timed);
  void end_sample();
  bool choose_event();
  void keep_sample();
  bool add_frame(Text text);

  CallLog& log_;
  TextTable<Known> known_;
  std::string key_;

  bool in_sample_ = false;
  bool timed_ =
      false; ///< Any text can look like a head without a time, so its frames need addresses.
  bool certain_ = false;    ///< The head is one even if no frame follows.
  bool head_frame_ = false; ///< `frames_` holds the frame of the head's own line.
  int pid_ = 0;
  int tid_ = 0;
  std::int64_t ts_ = 0;
  std::int64_t period_ = 0;
  std::string task_;
  std::string event_;
  std::vector<Known> frames_; ///< Innermost first.

  std::string chosen_;
  int rank_ = 0;
  bool by_period_ = false;
  std::uint64_t ignored_ = 0;
  std::uint64_t incomplete_ = 0;
  std::uint64_t unnamed_ = 0;
};

} // namespace ergon::traces
