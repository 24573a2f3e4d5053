#pragma once

#include <ergon/bus/tid_table.hpp>
#include <ergon/sensors/call_traces/perf_stacks.hpp>
#include <ergon/sensors/sched/function_names.hpp>
#include <ergon/sensors/traces/event_line.hpp>
#include <ergon/sensors/traces/event_window.hpp>
#include <ergon/sensors/traces/sched_fields.hpp>

namespace ergon::traces {

/// Turns the lines of a trace into events, and gathers the names of threads and functions.
/// It shows the lines of `perf script` to `stacks` too.
class TraceReader {
public:
  TraceReader(std::string name, EventWindow& window, PerfStacks& stacks)
      : name_{std::move(name)}, window_{window}, stacks_{stacks} {}

  /// Takes whole lines. A last one without its line end counts as cut short if it is unusable.
  void read(Text lines, Diagnostics& diagnostics);

  /// Returns what has been learnt of threads since the previous call.
  [[nodiscard]] std::vector<ThreadInfo> take_threads();

  [[nodiscard]] FunctionNames& functions() { return functions_; }

  /// Empty until an event's line has been seen.
  [[nodiscard]] std::string_view kind() const { return kind_; }

  [[nodiscard]] std::int64_t first_ns() const { return first_ns_; }
  [[nodiscard]] bool has_switches() const { return has_switches_; }
  [[nodiscard]] bool truncated() const { return truncated_; }

private:
  enum class Verdict { used, foreign, unusable };
  enum class Place { start, text, page, page_data };

  struct Thread {
    std::string name;
    int pid = 0;
    bool changed = false;
    bool counted = false;
  };

  bool find_data(Text& text);
  Verdict read_line(Text text, Diagnostics& diagnostics);
  Verdict read_remark(Text text, Diagnostics& diagnostics);
  Verdict read_event(const EventLine& line, Diagnostics& diagnostics);
  bool read_switch(const EventLine& line, Text fields);
  bool read_waking(const EventLine& line, Text event);
  bool read_reason(const EventLine& line, Text fields);
  void lose(Text number, Diagnostics& diagnostics);
  void skip(Text text, Diagnostics& diagnostics);
  void name_thread(const NamedThread& named);
  void note_task(const EventLine& line);
  void note_change(int tid, Thread& thread);

  std::string name_;
  EventWindow& window_;
  PerfStacks& stacks_;
  FunctionNames functions_;
  StateReader states_;
  TidTable<Thread> threads_;
  std::vector<int> changed_;
  Place place_ = Place::start;
  std::string_view kind_;
  std::uint64_t thread_count_ = 0;
  std::uint64_t line_number_ = 0;
  std::uint64_t lost_ = 0; ///< Events missing before the next line.
  std::int64_t first_ns_ = 0;
  bool may_be_perf_ = true;
  bool from_trace_cmd_ = false;
  bool has_switches_ = false;
  bool has_waking_ = false;
  bool has_skipped_ = false;
  bool truncated_ = false;
};

} // namespace ergon::traces
