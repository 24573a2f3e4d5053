#include <ergon/sensors/traces/sched_fields.hpp>

#include <ergon/sensors/sched/state_letter.hpp>

namespace ergon::traces {

namespace {

/// Takes "NAME" `key` "TID" `following`. A name is too short to hold all of those itself.
[[gnu::always_inline]] inline bool eat_keyed_thread(Text& fields, Text key, Text following,
                                                    NamedThread& thread) {
  for (auto blank = fields.find(' '); blank != Text::npos; blank = fields.find(' ', blank + 1)) {
    auto rest = fields.substr(blank);
    if (!eat(rest, key))
      continue;
    thread = {fields.substr(0, blank), eat_number(rest)};
    if (thread.tid != no_number && eat(rest, following)) {
      fields = rest;
      return true;
    }
  }
  return false;
}

bool parse_keyed_switch(Text fields, SwitchFields& parsed) {
  if (!eat_keyed_thread(fields, " prev_pid=", " prev_prio=", parsed.prev))
    return false;
  eat_word(fields);
  if (!eat(fields, " prev_state="))
    return false;
  parsed.state = eat_word(fields);
  eat(fields, " ==>");
  return eat(fields, " next_comm=") &&
         eat_keyed_thread(fields, " next_pid=", " next_prio=", parsed.next);
}

/// Finds the last "NAME:TID [" in a text.
bool parse_short_thread(Text text, NamedThread& thread) {
  for (auto at = text.rfind(" ["); at != Text::npos; at = text.rfind(" [")) {
    text = text.substr(0, at);
    auto name = text;
    thread.tid = eat_number_back(name);
    if (thread.tid != no_number && eat_back(name, ':')) {
      thread.name = name;
      return true;
    }
  }
  return false;
}

/// "NAME:TID [PRIORITY] STATE ==> NAME:TID [PRIORITY]"
bool parse_short_switch(Text fields, SwitchFields& parsed) {
  constexpr Text arrow = " ==> ";
  for (auto at = fields.find(arrow); at != Text::npos; at = fields.find(arrow, at + 1)) {
    auto left = fields.substr(0, at);
    parsed.state = eat_word_back(left);
    // Kernels before 2.6.33 wrote "task NAME:TID [PRIORITY] (STATE)".
    if (eat(parsed.state, "(") && eat_back(parsed.state, ')'))
      eat(left, "task ");
    if (left.ends_with("] ") && parse_short_thread(left, parsed.prev))
      return parse_short_thread(fields.substr(at + arrow.size()), parsed.next);
  }
  return false;
}

} // namespace

bool parse_switch(Text fields, SwitchFields& parsed) {
  return (eat(fields, "prev_comm=") ? parse_keyed_switch(fields, parsed)
                                    : parse_short_switch(fields, parsed)) &&
         !parsed.state.empty();
}

bool parse_woken(Text fields, NamedThread& woken) {
  if (!eat(fields, "comm=")) {
    if (fields.find("CPU:") == Text::npos)
      eat(fields, "task ");
    return parse_short_thread(fields, woken);
  }
  const auto* name = fields.data();
  if (!eat_keyed_thread(fields, " pid=", " prio=", woken))
    return false;
  // These keys are short enough for a name to hold them.
  constexpr std::ptrdiff_t longest_name = 15;
  if (NamedThread real;
      fields.data() - name <= longest_name && eat_keyed_thread(fields, " pid=", " prio=", real))
    woken = {{name, real.name.data() + real.name.size()}, real.tid};
  return true;
}

bool parse_reason(Text fields, ReasonFields& parsed) {
  parsed.tid = eat(fields, "pid=") ? eat_number(fields) : no_number;
  for (skip_blanks(fields); !fields.empty(); skip_blanks(fields)) {
    auto field = eat_word(fields);
    if (eat(field, "iowait=") || eat(field, "io_wait="))
      parsed.io_wait = field == "0" ? IoWait::no : field == "1" ? IoWait::yes : IoWait::unknown;
    else if (eat(field, "caller="))
      parsed.function = field;
  }
  return parsed.tid != no_number && parsed.io_wait != IoWait::unknown;
}

bool parse_rename(Text fields, NamedThread& renamed) {
  constexpr Text key = " newcomm=";
  // Linux 6.14 dropped the pid, which is then the line's own.
  if (eat(fields, "pid="))
    renamed.tid = eat_number(fields);
  const auto start = fields.find(key);
  const auto end = fields.rfind(" oom_score_adj=");
  if (start == Text::npos || end == Text::npos || end < start + key.size())
    return false;
  renamed.name = fields.substr(start + key.size(), end - start - key.size());
  return true;
}

ThreadState StateReader::read_bits(int bits) {
  enum { task_dead = 64, wake_kill = 128 | 256, no_load = 1024 };
  if (bits == 128 || bits == 256)
    new_bits_ = true;
  if ((bits & 2) != 0) {
    if ((bits & no_load) != 0)
      return ThreadState::idle;
    return (bits & wake_kill) != 0 ? ThreadState::killable : ThreadState::blocked;
  }
  constexpr Text letters = "SDTtXZ";
  for (std::size_t bit = 0; bit < letters.size(); ++bit)
    if ((bits >> bit & 1) != 0)
      return state_of_letter(letters[bit]);
  if ((bits & task_dead) != 0)
    return new_bits_ ? ThreadState::parked : ThreadState::exited;
  if (bits == 128)
    return ThreadState::idle;
  return bits == 0 ? ThreadState::runnable : ThreadState::preempted;
}

ThreadState StateReader::read(Text state) {
  if (is_digit(state.front())) {
    const int bits = eat_number(state);
    return bits == no_number ? ThreadState::off_cpu : read_bits(bits);
  }
  // The plugin of older trace-cmd and perf names the new bits by the old letters.
  if (state == "W")
    return read_bits(128);
  if (state == "x")
    return read_bits(64);
  if (state.size() > 1 && state.back() == '+')
    return ThreadState::preempted;
  if (state.size() > 1 && state.front() == 'D' && state.find('N') != Text::npos)
    return ThreadState::idle;
  if (state.size() > 1 && state.front() == 'D' && state.find('K') != Text::npos)
    return ThreadState::killable;
  return state_of_letter(state.front());
}

} // namespace ergon::traces
