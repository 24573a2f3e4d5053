#include <ergon/reporters/exports/exports.hpp>

#include <ergon/reporters/exports/trace_parts.hpp>
#include <ergon/reporters/json_text.hpp>

#include <fmt/format.h>

namespace ergon::exports {

namespace {

/// Readers hold microseconds in a double, which is too coarse for Unix time.
std::int64_t origin_of(const recording::CallStore& store) {
  constexpr std::int64_t exact_ns = std::int64_t{1} << 50;
  const auto whole = extent_of(store).value_or(recording::TimeRange{0, 0});
  return whole.first_ns < 0 || whole.last_ns > exact_ns ? whole.first_ns : 0;
}

void add_thread_names(const recording::CallStore& store, EventList& events) {
  for (const auto& thread : store.threads()) {
    const auto name_of = [&](std::string_view what) {
      events.start(
          fmt::format(R"({{"ph":"M","pid":{},"tid":{},"name":"{}_name","args":{{"name":{}}}}})",
                      thread.pid, thread.tid, what, json_string(thread.name)));
    };
    // A thread of unknown pid has only scheduler events, whose text names it.
    if (thread.name.empty() || (thread.pid == 0 && store.reader().description().threads))
      continue;
    name_of("thread");
    if (thread.tid == thread.pid)
      name_of("process");
  }
}

} // namespace

std::optional<recording::TimeRange> extent_of(const recording::CallStore& store) {
  auto whole = store.extent();
  for (const auto stream : {recording::streams::frames, recording::streams::scheduling})
    if (const auto part = store.reader().extent(stream))
      whole = {std::min(whole.value_or(*part).first_ns, part->first_ns),
               std::max(whole.value_or(*part).last_ns, part->last_ns)};
  return whole;
}

void write_trace_event(const recording::CallStore& store, recording::TimeRange range,
                       Output& output) {
  const auto& reader = store.reader();
  const auto origin_ns = origin_of(store);
  Spool text{output};
  text.add("{\"traceEvents\":[\n");
  EventList events{text, origin_ns};
  add_thread_names(store, events);
  add_power_events(reader, range, events);
  add_call_events(store, range, events);
  add_sample_events(store, range, events);
  text.add("\n]");
  if (reader.extent(recording::streams::scheduling)) {
    text.add(",\n\"systemTraceEvents\":\"# tracer: nop\\n");
    add_sched_text(reader, range, origin_ns, text);
    text.add('"');
  }
  text.add(fmt::format(",\n\"metadata\":{{\"origin_ns\":\"{}\"}}}}\n", origin_ns));
  text.flush();
}

} // namespace ergon::exports
