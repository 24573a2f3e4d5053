#pragma once

#include <ergon/recording/calls/call_store.hpp>
#include <ergon/reporters/exports/event_list.hpp>

namespace ergon::exports {

/// Adds a begin and an end event for each call, thread by thread.
void add_call_events(const recording::CallStore& store, recording::TimeRange range,
                     EventList& events);

/// Adds a profile for each thread that has samples.
void add_sample_events(const recording::CallStore& store, recording::TimeRange range,
                       EventList& events);

/// Adds a counter track for each row's power, and each further device's.
void add_power_events(const recording::Reader& reader, recording::TimeRange range,
                      EventList& events);

/// Adds the scheduler's events as the inside of a JSON string that holds ftrace's text, from which
/// Perfetto makes its tracks of CPUs and of thread states.
void add_sched_text(const recording::Reader& reader, recording::TimeRange range,
                    std::int64_t origin_ns, Spool& text);

} // namespace ergon::exports
