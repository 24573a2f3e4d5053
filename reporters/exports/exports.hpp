#pragma once

#include <ergon/formulas/calls/call_tree.hpp>
#include <ergon/recording/calls/call_store.hpp>
#include <ergon/reporters/output.hpp>

/// Writes recordings in other tools' formats, which docs/export.md describes. Whatever crosses an
/// end of the range is cut there.
namespace ergon::exports {

/// The time that anything in a recording covers, if it holds anything.
[[nodiscard]] std::optional<recording::TimeRange> extent_of(const recording::CallStore& store);

/// Chrome's trace-event JSON, with calls, samples, thread states and power.
void write_trace_event(const recording::CallStore& store, recording::TimeRange range,
                       Output& output);

/// What the number after a folded stack is: nanoseconds, samples, calls or nanojoules.
enum class Weight { time, samples, calls, joules };

[[nodiscard]] bool has_weight(const CallBasis& basis, Weight weight);
[[nodiscard]] std::int64_t weight_of(const CallCost& cost, Weight weight);

void write_folded(const CallTree& tree, Weight weight, Output& output);

/// A gzip-compressed pprof profile, with a sample type for each weight that the tree has. `covered`
/// is its time, which is Unix time unless it was `imported`.
void write_pprof(const CallTree& tree, recording::TimeRange covered, bool imported, Output& output);

void write_calls_csv(const recording::CallStore& store, recording::TimeRange range, Output& output);
void write_samples_csv(const recording::CallStore& store, recording::TimeRange range,
                       Output& output);
void write_states_csv(const recording::CallStore& store, recording::TimeRange range,
                      Output& output);
void write_ticks_csv(const recording::CallStore& store, recording::TimeRange range, Output& output);

} // namespace ergon::exports
