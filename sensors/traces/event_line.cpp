#include <ergon/sensors/traces/event_line.hpp>

#include <ergon/sensors/traces/limits.hpp>

#include <limits>

// A thread's name can hold anything, so a line is read backwards from the colon after its time.

namespace ergon::traces {

namespace {

/// The latency format counts microseconds, and marks long delays with a character.
bool eat_microseconds(Text& head, EventLine& line) {
  if (head.size() < 4 || head.substr(head.size() - 3, 2) != "us")
    return false;
  head.remove_suffix(3);
  const auto digits = eat_digits_back(head);
  line.ts = static_cast<std::int64_t>(digits.value * 1000);
  return digits.size > 0 && digits.size <= 15;
}

bool eat_time(Text& head, EventLine& line) {
  constexpr std::uint64_t second_ns = 1'000'000'000;
  constexpr std::uint64_t most_seconds = latest_event_ns / second_ns - 1;
  const auto fraction = eat_digits_back(head);
  if (fraction.size == 0)
    return eat_microseconds(head, line);
  line.timed = eat_back(head, '.');
  if (!line.timed)
    return true;
  const auto seconds = eat_digits_back(head);
  if (seconds.size == 0 || seconds.size > 10 || seconds.value > most_seconds || fraction.size > 9)
    return false;
  const auto unit_ns = fraction.size == 6 ? 1000 : second_ns / fraction.scale;
  line.ts = static_cast<std::int64_t>(seconds.value * second_ns + fraction.value * unit_ns);
  return true;
}

bool eat_bracketed_cpu(Text& head, EventLine& line) {
  if (!eat_back(head, ']'))
    return false;
  line.cpu = eat_number_back(head);
  return eat_back(head, '[');
}

void eat_cpu_and_flags(Text& head, EventLine& line) {
  const auto before = head;
  if (eat_bracketed_cpu(head, line))
    return;
  auto flags = eat_word_back(head);
  skip_blanks_back(head);
  if (eat_bracketed_cpu(head, line))
    return;
  // perf's field `misc` says in letters where the CPU was.
  if (!flags.empty() && flags.find_first_not_of("KUHGgMESp") == Text::npos) {
    line.cpu = no_number;
    return;
  }
  // The latency format joins the CPU to the flags, and perf can leave both out.
  line.cpu = eat_number(flags);
  if (line.cpu == no_number || flags.empty() || flags.front() == '/') {
    line.cpu = no_number;
    head = before;
  }
}

bool eat_pid_column(Text& head, EventLine& line) {
  if (!eat_back(head, ')'))
    return true;
  line.pid = std::max(eat_number_back(head), 0);
  while (head.ends_with(' ') || head.ends_with('-'))
    head.remove_suffix(1);
  const bool opened = eat_back(head, '(');
  skip_blanks_back(head);
  return opened;
}

bool eat_task(Text& head, EventLine& line) {
  line.tid = eat_number_back(head);
  if (line.tid == no_number)
    return false;
  line.perf = !eat_back(head, '-');
  // perf gives a thread that has been released the tid -1.
  if (!line.perf && line.tid == 1 && (head.ends_with(' ') || head.ends_with('/'))) {
    line.perf = true;
    line.tid = no_number;
  } else if (line.perf) {
    if (eat_back(head, '/'))
      line.pid = std::max(eat_number_back(head), 0);
    if (!head.empty() && !is_blank(head.back()))
      return false;
    skip_blanks_back(head);
  }
  line.task = head;
  return true;
}

bool parse_head(Text head, EventLine& line) {
  line = {};
  if (!eat_time(head, line) || head.empty() || !is_blank(head.back()))
    return false;
  skip_blanks_back(head);
  eat_cpu_and_flags(head, line);
  skip_blanks_back(head);
  return eat_pid_column(head, line) && eat_task(head, line) &&
         line.cpu <= std::numeric_limits<std::int16_t>::max() &&
         (line.cpu != no_number || (line.perf && line.timed));
}

} // namespace

bool parse_event_line(Text text, EventLine& line) {
  constexpr std::size_t longest_head = 512;
  // A name such as "job 1 2.5: x" looks like a head too, but no real head is as short as a name.
  constexpr std::size_t longest_name = 15;
  auto colon = text.find(':', longest_name);
  while (colon < longest_head && ((colon + 1 < text.size() && !is_blank(text[colon + 1])) ||
                                  !parse_head(text.substr(0, colon), line)))
    colon = text.find(':', colon + 1);
  if (colon >= longest_head)
    return false;
  auto& event = line.event;
  event = line.after_time = text.substr(colon + 1);
  skip_blanks(event);
  if (line.perf && !event.empty() && is_digit(event.front())) {
    eat_word(event);
    skip_blanks(event);
  }
  if (!eat(event, "sched:"))
    eat(event, "task:");
  return true;
}

} // namespace ergon::traces
