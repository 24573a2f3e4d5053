#pragma once

#include <ergon/sensors/call_traces/call_log.hpp>
#include <ergon/sensors/traces/trace_text.hpp>

namespace ergon::traces {

/// Reads trace-event JSON to its end: an array of events, which may lack its closing bracket, an
/// object with such an array under "traceEvents", or events that simply follow each other.
/// `on_ftrace` gets the text under "systemTraceEvents". Returns whether the input was cut short.
/// Throws an Error for any other JSON.
bool read_trace_events(TraceText& text, CallLog& log,
                       const std::function<void(std::string_view)>& on_ftrace,
                       Diagnostics& diagnostics);

} // namespace ergon::traces
