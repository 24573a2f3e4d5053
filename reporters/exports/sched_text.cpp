#include <ergon/reporters/exports/trace_parts.hpp>

#include <ergon/bus/text.hpp>
#include <ergon/recording/threads/event_reader.hpp>
#include <ergon/recording/threads/thread_names.hpp>

#include <algorithm>
#include <fmt/format.h>

namespace ergon::exports {

namespace {

/// ftrace's text has no escapes, and its readers split it at spaces and equals signs.
std::string ftrace_word(std::string_view name) {
  auto word = printable(name);
  std::ranges::replace_if(
      word,
      [](char letter) {
        return std::string_view{" =\"\\<"}.find(letter) != std::string_view::npos;
      },
      '_');
  return word;
}

class SchedText {
public:
  SchedText(const recording::Reader& reader, std::int64_t origin_ns, Spool& text)
      : names_{reader}, origin_ns_{origin_ns}, text_{text} {}

  void add(const SchedEvent& event) {
    using enum SchedEvent::Type;
    ts_ = event.ts;
    switch (event.type) {
    case switched: return add_switch(event.cpu, event.tid, event.state, event.other);
    case waking: return add_waking("sched_waking", event);
    case created: return add_waking("sched_wakeup_new", event);
    case reason: return add_reason(event);
    case found: return add_found(event);
    default: return;
    }
  }

private:
  struct Spelt {
    std::string lead; ///< What starts the lines that it causes.
    std::string name;
    std::string tid;
  };

  const Spelt& spelt(int tid) {
    static const Spelt idle{"<idle>-0 (-----) [", "swapper", "0"};
    if (tid <= 0)
      return idle;
    const auto position = names_.position_of(tid, ts_);
    spelt_.resize(std::max(spelt_.size(), position + 1));
    auto& known = spelt_[position];
    if (known.tid.empty()) {
      const auto& thread = names_.thread(position);
      known.name = thread.name.empty() ? "<...>" : ftrace_word(thread.name);
      known.tid = std::to_string(tid);
      known.lead = fmt::format("{}-{} ({}) [", known.name, tid,
                               thread.pid > 0 ? std::to_string(thread.pid) : "-----");
    }
    return known;
  }

  void start_line(int tid, int cpu, std::string_view event) {
    constexpr std::int64_t billion = 1'000'000'000;
    const auto ns = ts_ - origin_ns_;
    text_.pass_on();
    text_.add(spelt(tid).lead);
    std::array<char, 64> stamp{};
    text_.add({stamp.data(), fmt::format_to(stamp.data(), FMT_COMPILE("{:03}] {}.{:09}: "), cpu,
                                            ns / billion, ns % billion)});
    text_.add(event);
  }

  void add_thread(std::string_view name_key, std::string_view tid_key, int tid) {
    const auto& thread = spelt(tid);
    text_.add(name_key);
    text_.add(thread.name);
    text_.add(tid_key);
    text_.add(thread.tid);
  }

  int& running_on(int cpu) {
    const auto position = static_cast<std::size_t>(std::max(cpu, 0));
    running_.resize(std::max(running_.size(), position + 1));
    return running_[position];
  }

  void add_switch(int cpu, int prev, ThreadState state, int next) {
    running_on(cpu) = next;
    start_line(prev, std::max(cpu, 0), "sched_switch:");
    add_thread(" prev_comm=", " prev_pid=", prev);
    text_.add(" prev_prio=120 prev_state=");
    // The kernel has no letter for a wait of unknown cause, nor for an idle thread's state.
    if (state == ThreadState::running || state == ThreadState::off_cpu)
      text_.add(state == ThreadState::running ? 'R' : 'S');
    else
      text_.add(to_string(state));
    add_thread(" ==> next_comm=", " next_pid=", next);
    text_.add(" next_prio=120\\n");
  }

  /// Wakings are recorded without their CPU, but the waker's is known from the switches.
  void add_waking(std::string_view name, const SchedEvent& event) {
    const auto cpu = std::ranges::find(running_, event.other);
    start_line(event.other, cpu == running_.end() ? 0 : static_cast<int>(cpu - running_.begin()),
               name);
    add_thread(": comm=", " pid=", event.tid);
    text_.add(" prio=120 target_cpu=000\\n");
  }

  void add_reason(const SchedEvent& event) {
    if (event.io_wait == IoWait::unknown)
      return;
    start_line(event.tid, 0, "sched_blocked_reason: pid=");
    text_.add(spelt(event.tid).tid);
    text_.add(event.io_wait == IoWait::yes ? " iowait=1" : " iowait=0");
    if (const auto function = names_.function(event.other); !function.empty())
      text_.add(" caller=" + ftrace_word(function));
    text_.add("\\n");
  }

  /// Only a switch can give a state, so a thread that is found waiting runs for no time first.
  void add_found(const SchedEvent& event) {
    const int displaced = running_on(event.cpu);
    if (displaced != event.tid)
      add_switch(event.cpu, displaced, ThreadState::runnable, event.tid);
    if (event.state != ThreadState::running)
      add_switch(event.cpu, event.tid, event.state, displaced == event.tid ? 0 : displaced);
  }

  recording::ThreadNames names_;
  std::int64_t origin_ns_;
  Spool& text_;
  std::int64_t ts_ = 0;
  std::vector<Spelt> spelt_;
  std::vector<int> running_; ///< By CPU.
};

} // namespace

void add_sched_text(const recording::Reader& reader, recording::TimeRange range,
                    std::int64_t origin_ns, Spool& text) {
  const recording::Segments segments{reader};
  if (segments.size() == 0)
    return;
  SchedText lines{reader, origin_ns, text};
  recording::StatePlayer player{segments, range.first_ns};
  player.play_until(range.first_ns - 1, [](std::span<const StateRow>) {});
  auto rows = player.pending();
  std::ranges::stable_partition(
      rows, [](const StateRow& row) { return row.state != ThreadState::running; });
  for (const auto& row : rows) {
    if (row.dur >= 0)
      continue;
    lines.add(SchedEvent::found(range.first_ns, row.tid, row.state, row.cpu));
    lines.add(SchedEvent::reason(range.first_ns, row.tid, row.io_wait, row.blocked_function));
  }
  auto blocks = segments.events(segments.before(range.first_ns), segments.size());
  for (std::vector<SchedEvent> events; segments.read(blocks, events);) {
    for (const auto& event : events) {
      if (event.ts > range.last_ns)
        return;
      if (event.ts >= range.first_ns)
        lines.add(event);
    }
  }
}

} // namespace ergon::exports
