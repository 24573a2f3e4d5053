#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace ergon {

/// Everything that Ergon can lose, skip, merge or repair. The order is that of `anomaly_table`.
enum class Anomaly {
  ticks_merged,
  readings_lost,
  values_late,
  messages_dropped,
  restarts,
  rows_folded,
  counters_scaled,
  counters_unscheduled,
  counter_opens_failed,
  process_events_lost,
  process_ends_missed,
  switches_missed,
  sched_events_lost,
  thread_state_gaps,
  spurious_wakings,
  wait_functions_skipped,
  trace_lines_skipped,
  trace_events_reordered,
  trace_events_late,
  trace_truncated,
  calls_lost,
  calls_too_deep,
  calls_repaired,
  call_ends_unmatched,
  calls_overlapping,
  calls_unclosed,
  samples_lost,
  samples_throttled,
  stacks_incomplete,
  frames_unnamed,
  call_paths_folded,
  call_records_skipped,
  call_records_ignored,
  points_dropped,
  writes_retried,
  series_dropped,
  reloads_failed,
  meter_reads_failed,
  meter_lines_skipped,
  container_lookups_failed,
  predictions_clamped,
  input_records_skipped,
  input_records_late,
  input_gaps,
  input_ticks_incomplete,
};

enum class Severity { info, data_loss, error };

struct AnomalyInfo {
  std::string_view name;
  Severity severity;
  std::string_view description;
};

inline constexpr std::array anomaly_table = std::to_array<AnomalyInfo>({
    {"ticks_merged", Severity::info,
     "ticks that were late or queued, and joined a longer interval"},
    {"readings_lost", Severity::data_loss,
     "ticks that a failing sensor, formula or reporter missed"},
    {"values_late", Severity::info,
     "ticks reported without the values of a custom formula or sensor that was too slow"},
    {"messages_dropped", Severity::data_loss, "messages dropped from a subscriber's full queue"},
    {"restarts", Severity::error, "sensors, formulas and reporters restarted after they threw"},
    {"rows_folded", Severity::info, "figures of rows past the limit, totalled in the row [more]"},
    {"counters_scaled", Severity::info, "counts extrapolated because counters were multiplexed"},
    {"counters_unscheduled", Severity::data_loss, "counts unknown because a counter never ran"},
    {"counter_opens_failed", Severity::data_loss, "processes or CPUs whose counters did not open"},
    {"process_events_lost", Severity::data_loss,
     "forks, execs and exits that did not fit the kernel's buffers"},
    {"process_ends_missed", Severity::data_loss,
     "processes that were gone before their last CPU time could be read"},
    {"switches_missed", Severity::data_loss,
     "turns on a CPU that the kernel did not announce, of which only the CPU time is known"},
    {"sched_events_lost", Severity::data_loss, "scheduler events that did not fit a buffer"},
    {"thread_state_gaps", Severity::data_loss,
     "thread states whose end is unknown, because a switch is missing"},
    {"spurious_wakings", Severity::info, "wakings of threads that were not known to be waiting"},
    {"wait_functions_skipped", Severity::info,
     "waits left without their function, because they came too fast"},
    {"trace_lines_skipped", Severity::data_loss, "scheduler lines of a trace that were unusable"},
    {"trace_events_reordered", Severity::info, "events of a trace that were sorted into place"},
    {"trace_events_late", Severity::data_loss,
     "events of a trace that were too far out of order to be sorted, and were left out"},
    {"trace_truncated", Severity::data_loss, "traces that end in the middle of a line or block"},
    {"calls_lost", Severity::data_loss, "entries and exits that did not fit a buffer"},
    {"calls_too_deep", Severity::data_loss,
     "calls left out because they were nested past the limit"},
    {"calls_repaired", Severity::info,
     "calls closed without their exit, as after a longjmp, an exec or a crash"},
    {"call_ends_unmatched", Severity::data_loss, "ends of calls that had no beginning"},
    {"calls_overlapping", Severity::data_loss, "calls of a trace that outlasted their caller"},
    {"calls_unclosed", Severity::info, "calls of a trace that never ended"},
    {"samples_lost", Severity::data_loss, "samples that did not fit a buffer"},
    {"samples_throttled", Severity::data_loss, "times that the kernel paused sampling"},
    {"stacks_incomplete", Severity::info,
     "samples whose stack begins with an unknown frame, because it could not be unwound"},
    {"frames_unnamed", Severity::info, "frames of samples for which no function name was found"},
    {"call_paths_folded", Severity::info,
     "calls and samples on paths past the limit, counted in their caller"},
    {"call_records_skipped", Severity::data_loss, "events or stacks of a trace that were unusable"},
    {"call_records_ignored", Severity::info,
     "events of a trace that are not calls, such as counters and flows"},
    {"points_dropped", Severity::data_loss,
     "points that a database refused, or that did not fit the buffer while it was away"},
    {"writes_retried", Severity::info, "writes to a database that failed and were tried again"},
    {"series_dropped", Severity::info, "rows left out of the served metrics, past their limit"},
    {"reloads_failed", Severity::error,
     "reloads of the configuration that left the old one running"},
    {"meter_reads_failed", Severity::data_loss, "ticks for which a meter gave no reading"},
    {"meter_lines_skipped", Severity::data_loss, "lines from an external meter that held no watts"},
    {"container_lookups_failed", Severity::info, "containers shown by id for want of a name"},
    {"predictions_clamped", Severity::info, "model results moved into the range that is possible"},
    {"input_records_skipped", Severity::data_loss,
     "records of a replayed input that were unusable"},
    {"input_records_late", Severity::data_loss, "records that came after their tick was reported"},
    {"input_gaps", Severity::data_loss, "places where ticks are missing from a replayed input"},
    {"input_ticks_incomplete", Severity::data_loss,
     "replayed ticks that lacked some of their parts"},
});

/// How often each anomaly happened, in the order of `anomaly_table`.
using AnomalyCounts = std::array<std::uint64_t, anomaly_table.size()>;

static_assert(static_cast<std::size_t>(Anomaly::input_ticks_incomplete) + 1 ==
              anomaly_table.size());

} // namespace ergon
