#pragma once

#include <ergon/sensors/call_traces/call_log.hpp>
#include <ergon/sensors/traces/trace_text.hpp>

namespace ergon::traces {

/// Whether most of these lines are of the form "OUTERMOST;...;INNERMOST COUNT".
[[nodiscard]] bool looks_folded(std::string_view start);

/// Reads folded stacks to their end. They have no times or threads, so both are 0.
void read_folded(TraceText& text, CallLog& log, Diagnostics& diagnostics);

} // namespace ergon::traces
