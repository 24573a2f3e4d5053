#include <ergon/sensors/traces/trace_reader.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/bus/text.hpp>
#include <ergon/sensors/traces/limits.hpp>
#include <ergon/sensors/traces/trace_text.hpp>

#include <fmt/format.h>

namespace ergon::traces {

namespace {

bool holds(Text text, Text part) {
  return text.find(part) != Text::npos;
}

[[gnu::always_inline]] inline bool eat_event_name(Text& event, Text name) {
  if (!eat(event, name))
    return false;
  skip_blanks(event);
  return true;
}

/// Whether a line's name for its task is one that a tool made up: <...>, <123> or :123.
bool is_placeholder(Text name) {
  if (!eat(name, ":") && !(eat(name, "<") && eat_back(name, '>')))
    return name.empty();
  return name == "..." || (eat_number(name) != no_number && name.empty());
}

} // namespace

void TraceReader::read(Text lines, Diagnostics& diagnostics) {
  while (!lines.empty()) {
    const auto end = lines.find('\n');
    auto text = lines.substr(0, end);
    lines.remove_prefix(end == Text::npos ? lines.size() : end + 1);
    ++line_number_;
    while (eat_back(text, '\r'))
      continue;
    if (place_ != Place::text && !find_data(text))
      continue;
    const auto verdict = read_line(text, diagnostics);
    if (end == Text::npos && verdict != Verdict::used && !trim(text).empty())
      truncated_ = true;
    else if (verdict == Verdict::unusable)
      skip(text, diagnostics);
  }
}

// A systrace page holds its viewer's code too, with samples of the lines that it reads.
bool TraceReader::find_data(Text& text) {
  if (place_ == Place::start) {
    const auto start = lower_case(trim(text).substr(0, 16));
    if (start.empty())
      return false;
    place_ =
        start.starts_with("<!doctype") || start.starts_with("<html") ? Place::page : Place::text;
  } else if (place_ == Place::page) {
    if (holds(text, "<script class=\"trace-data\"") || text.ends_with("linuxPerfData = \"\\"))
      place_ = Place::page_data;
    return false;
  } else if (const auto end = text.find("</script>"); end != Text::npos) {
    place_ = Place::page;
    text = text.substr(0, end);
    return true;
  } else if (text.ends_with("\\n\\")) {
    text.remove_suffix(3);
  }
  return place_ != Place::page;
}

TraceReader::Verdict TraceReader::read_line(Text text, Diagnostics& diagnostics) {
  EventLine line;
  if (text.starts_with("# ") || (text.starts_with('\t') && stacks_.in_sample()) ||
      !parse_event_line(text, line))
    return may_be_perf_ && stacks_.take_other(text) ? Verdict::used
                                                    : read_remark(text, diagnostics);
  if (!line.timed) [[unlikely]] {
    if (!line.event.starts_with("sched_switch:") || !kind_.empty())
      return read_remark(text, diagnostics);
    throw Error{fmt::format("{}, line {}: the trace's clock counts no seconds; record it again "
                            "with the trace_clock local, global, mono or boot",
                            name_, line_number_)};
  }
  if (kind_.empty()) [[unlikely]] {
    kind_ = line.perf ? "perf script" : from_trace_cmd_ ? "trace-cmd" : "ftrace";
    first_ns_ = line.ts;
    may_be_perf_ = line.perf;
  }
  if (may_be_perf_)
    stacks_.take_head(line);
  if (lost_ > 0) [[unlikely]]
    window_.add(SchedEvent::lost(line.ts, std::exchange(lost_, 0)));
  return read_event(line, diagnostics);
}

TraceReader::Verdict TraceReader::read_remark(Text text, Diagnostics& diagnostics) {
  skip_blanks(text);
  if (eat(text, "cpus=")) {
    from_trace_cmd_ = true;
  } else if (eat(text, "# entries-in-buffer/entries-written: ")) {
    const int kept = eat_number(text);
    if (const int written = eat(text, "/") ? eat_number(text) : 0; kept >= 0 && written > kept)
      diagnostics.notice(fmt::format("the kernel overwrote the oldest {} events of {}, so its CPUs "
                                     "start at different times",
                                     written - kept, name_));
  } else if (const auto cpu = text.find("CPU:");
             cpu != Text::npos && (text.ends_with("EVENTS]") || text.ends_with("DROPPED]"))) {
    lose(text.substr(std::min(text.find('[', cpu), text.size())), diagnostics);
  } else if (!text.starts_with('#')) {
    return holds(text, "sched_switch:") || holds(text, "sched_waking:") ||
                   holds(text, "sched_wakeup:")
               ? Verdict::unusable
               : Verdict::foreign;
  }
  return Verdict::used;
}

void TraceReader::lose(Text number, Diagnostics& diagnostics) {
  number.remove_prefix(std::min(number.find_first_of("0123456789"), number.size()));
  const auto events = static_cast<std::uint64_t>(std::max(eat_number(number), 1));
  const bool of_samples = stacks_.has_samples() && !has_switches_;
  lost_ += of_samples ? 0 : events;
  diagnostics.count(of_samples ? Anomaly::samples_lost : Anomaly::sched_events_lost, events);
  diagnostics.notice(fmt::format("events were lost while {} was recorded", name_));
}

void TraceReader::skip(Text text, Diagnostics& diagnostics) {
  diagnostics.count(Anomaly::trace_lines_skipped, 1);
  if (!std::exchange(has_skipped_, true))
    diagnostics.notice(fmt::format("{}, line {} is the first scheduler event that is unusable: {}",
                                   name_, line_number_, shown_part(text)));
}

TraceReader::Verdict TraceReader::read_event(const EventLine& line, Diagnostics& diagnostics) {
  // No event that is read is longer. The search for its names is quadratic at worst.
  constexpr std::size_t longest_event = 640;
  auto event = line.event.substr(0, longest_event);
  bool usable = true;
  if (eat_event_name(event, "sched_switch:")) {
    usable = read_switch(line, event);
  } else if (eat(event, "sched_wak")) {
    usable = read_waking(line, event);
  } else if (eat_event_name(event, "sched_blocked_reason:")) {
    usable = read_reason(line, event);
  } else if (eat_event_name(event, "task_rename:")) {
    NamedThread renamed{.tid = line.tid};
    usable = parse_rename(event, renamed);
    if (usable)
      name_thread(renamed);
  } else if (eat(event, "PERF_RECORD_LOST ")) {
    lose(event, diagnostics);
  } else if (Text{"sched_switch"}.starts_with(event) && !(line.perf && event.empty())) {
    usable = false;
  }
  note_task(line);
  return usable ? Verdict::used : Verdict::unusable;
}

bool TraceReader::read_switch(const EventLine& line, Text fields) {
  SwitchFields parsed;
  if (!parse_switch(fields, parsed))
    return false;
  has_switches_ = true;
  name_thread(parsed.prev);
  name_thread(parsed.next);
  window_.add(SchedEvent::switched(line.ts, line.cpu, parsed.prev.tid, states_.read(parsed.state),
                                   parsed.next.tid));
  return true;
}

bool TraceReader::read_waking(const EventLine& line, Text event) {
  const bool waking = eat_event_name(event, "ing:");
  const bool created = !waking && eat_event_name(event, "eup_new:");
  // sched_wakeup tells of the same waking later, and often on the CPU of the woken thread.
  if (!waking && !created && (has_waking_ || !eat_event_name(event, "eup:")))
    return true;
  NamedThread woken;
  if (!parse_woken(event, woken))
    return false;
  if (waking && !std::exchange(has_waking_, true))
    window_.drop(SchedEvent::Type::waking);
  name_thread(woken);
  window_.add(created ? SchedEvent::created(line.ts, woken.tid, line.tid)
                      : SchedEvent::waking(line.ts, woken.tid, line.tid));
  return true;
}

bool TraceReader::read_reason(const EventLine& line, Text fields) {
  ReasonFields parsed;
  if (!parse_reason(fields, parsed))
    return false;
  const auto function = functions_.id_of(parsed.function);
  limits::wait_functions.check(static_cast<std::uint64_t>(function));
  window_.add(SchedEvent::reason(line.ts, parsed.tid, parsed.io_wait, function));
  return true;
}

void TraceReader::note_change(int tid, Thread& thread) {
  if (!std::exchange(thread.counted, true))
    limits::threads.check(++thread_count_);
  if (!std::exchange(thread.changed, true))
    changed_.push_back(tid);
}

inline void TraceReader::name_thread(const NamedThread& named) {
  if (named.tid <= 0)
    return;
  if (auto& thread = threads_[named.tid]; thread.name != named.name || !thread.counted) {
    thread.name = named.name;
    note_change(named.tid, thread);
  }
}

// The name at the start of a line is from a cache that may be stale, so any other comes first.
inline void TraceReader::note_task(const EventLine& line) {
  if (line.tid <= 0)
    return;
  auto& thread = threads_[line.tid];
  if (line.pid > 0 && std::exchange(thread.pid, line.pid) != line.pid)
    note_change(line.tid, thread);
  if (!thread.name.empty())
    return;
  if (const auto name = trim(line.task); !is_placeholder(name))
    thread.name = name;
  note_change(line.tid, thread);
}

std::vector<ThreadInfo> TraceReader::take_threads() {
  std::vector<ThreadInfo> threads;
  for (const int tid : std::exchange(changed_, {})) {
    auto& thread = threads_[tid];
    thread.changed = false;
    threads.push_back({tid, thread.pid, thread.name});
  }
  return threads;
}

} // namespace ergon::traces
