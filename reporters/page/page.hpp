#pragma once

#include <ergon/recording/calls/call_store.hpp>
#include <ergon/reporters/experiments/experiment.hpp>

/// HTML pages that stand alone. docs/html.md describes them.
namespace ergon::page {

/// Returns the times that any stream of a recording covers. Throws an Error if it holds nothing.
[[nodiscard]] recording::TimeRange extent_of(const recording::CallStore& store);

/// Returns the page for a part of a recording. Its size does not grow with the number of events.
/// Throws an Error if there is nothing to show in the range.
[[nodiscard]] std::string of_recording(const recording::CallStore& store,
                                       recording::TimeRange range, std::string_view title);

[[nodiscard]] std::string of_experiment(const ExperimentResults& results);

} // namespace ergon::page
