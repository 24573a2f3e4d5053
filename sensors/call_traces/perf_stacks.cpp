#include <ergon/sensors/call_traces/perf_stacks.hpp>

#include <ergon/bus/text.hpp>

#include <algorithm>
#include <fmt/format.h>
#include <ranges>

namespace ergon::traces {

namespace {

bool is_hex(Text word) {
  return !word.empty() &&
         std::ranges::all_of(word, [](char c) { return is_digit(c) || (c >= 'a' && c <= 'f'); });
}

/// Makes "cycles" of "cycles:ppp" and of "cpu_atom/cycles/P", so that the two kinds of core in a
/// hybrid CPU count together.
Text plain_event(Text name) {
  if (const auto colon = name.rfind(':');
      colon != Text::npos && name.find_first_not_of("ukhIGHpPSDWeb", colon + 1) == Text::npos)
    name = name.substr(0, colon);
  const auto slash = name.find('/');
  if (slash == Text::npos)
    return name;
  if (!name.starts_with("cpu_") && !name.starts_with("cpu/") && !name.starts_with("armv"))
    return name.find('=') < name.find('/', slash + 1) ? name.substr(0, slash) : name;
  name.remove_prefix(slash + 1);
  return name.substr(0, name.find('/'));
}

bool is_tracepoint(Text event) {
  return event.find(':') != Text::npos;
}

/// Takes the last group in brackets. Both a function's name and a file's can hold brackets.
Text eat_module(Text& frame) {
  if (!frame.ends_with(')'))
    return {};
  int depth = 0;
  for (auto at = frame.size(); at-- > 0;) {
    depth += frame[at] == ')' ? 1 : frame[at] == '(' ? -1 : 0;
    if (depth > 0)
      continue;
    if (at > 0 && frame[at - 1] != ' ')
      break;
    const auto module = frame.substr(at + 1, frame.size() - at - 2);
    frame = trim(frame.substr(0, at));
    return module;
  }
  return {};
}

Symbol perf_symbol(Text function, Text module) {
  Symbol symbol{std::string{function}};
  const auto file = module.substr(module.rfind('/') + 1);
  if (module != "[unknown]" && module != "unknown" && module != "inlined")
    symbol.module = module;
  if (file.starts_with("[kernel.") || file.starts_with("[guest.kernel") ||
      file.starts_with("vmlinux") || file.ends_with(".ko") || file.find(".ko.") != Text::npos)
    symbol.origin = Symbol::Origin::kernel;
  else if ((file.starts_with("perf-") && file.ends_with(".map")) || file.starts_with("jitted-") ||
           module.starts_with("[JIT]"))
    symbol.origin = Symbol::Origin::jit;
  symbol.named = !function.empty() && function != "[unknown]";
  if (!symbol.named)
    symbol.name = symbol.module.empty()   ? "[unknown]"
                  : file.starts_with('[') ? std::string{file}
                                          : fmt::format("[{}]", file);
  return symbol;
}

/// Reads "NAME [PID/]TID [CPU] [PERIOD] [EVENT:]", and returns all from the period on.
std::optional<Text> parse_untimed_head(Text text, EventLine& line) {
  skip_blanks_back(text);
  auto head = text.substr(0, text.find(": "));
  if (head.size() < text.size() || head.ends_with(':'))
    eat_word_back(head);
  skip_blanks_back(head);
  // Only its width tells a period from a tid.
  constexpr std::size_t period_width = 11;
  if (auto before = head; eat_digits_back(before).size > 0) {
    skip_blanks_back(before);
    if (!before.empty() && (before.back() == ']' || (is_digit(before.back()) &&
                                                     head.size() - before.size() >= period_width)))
      head = before;
  }
  const auto rest = text.substr(head.size());
  if (head.ends_with(']'))
    eat_word_back(head);
  skip_blanks_back(head);
  line.tid = eat_number_back(head);
  if (eat_back(head, '/'))
    line.pid = std::max(eat_number_back(head), 0);
  line.task = head;
  return line.tid != no_number && (head.empty() || is_blank(head.back())) ? std::optional{rest}
                                                                          : std::nullopt;
}

} // namespace

void PerfStacks::take_head(const EventLine& line) {
  begin_sample(line, line.after_time, true);
}

bool PerfStacks::take_other(Text text) {
  if (trim(text).empty() || text.starts_with('#')) {
    end_sample();
    return false;
  }
  if (!text.starts_with('\t')) {
    EventLine line;
    // A frame without its tab can end in a number too, but a head comes first or names its event.
    if (const auto rest = parse_untimed_head(text, line);
        rest && (rest->find(':') != Text::npos || !in_sample_)) {
      begin_sample(line, *rest, false);
      return false;
    }
  }
  if (!in_sample_)
    return false;
  const bool replaces = head_frame_;
  if (!add_frame(text))
    return false;
  if (replaces)
    frames_.erase(frames_.begin());
  head_frame_ = false;
  return true;
}

void PerfStacks::begin_sample(const EventLine& line, Text rest, bool timed) {
  end_sample();
  skip_blanks(rest);
  auto after = rest;
  auto word = eat_word(after);
  skip_blanks(after);
  period_ = 0;
  // An address can be all digits too, but then a function follows it.
  if (auto following = after; !word.empty() && is_digit(word.front()) &&
                              (after.empty() || eat_word(following).ends_with(':'))) {
    period_ = parse_number<std::int64_t>(word).value_or(0);
    rest = after;
    word = eat_word(after);
  }
  if (word.starts_with("PERF_RECORD_"))
    return;
  const bool has_event = eat_back(word, ':');
  event_ = has_event ? plain_event(word) : Text{};
  in_sample_ = true;
  timed_ = timed;
  certain_ = timed && !is_tracepoint(event_);
  pid_ = line.pid;
  tid_ = std::max(line.tid, 0);
  ts_ = line.ts;
  task_ = line.task;
  auto frame = has_event ? after : rest;
  for (const Text field : {" ilen: ", " insn: ", " ABI:"})
    frame = frame.substr(0, frame.find(field));
  head_frame_ = !is_tracepoint(event_) && add_frame(trim(frame));
}

bool PerfStacks::add_frame(Text text) {
  const bool tabbed = text.starts_with('\t');
  auto frame = trim(text);
  auto after = frame;
  if (is_hex(eat_word(after)) && (tabbed || certain_ || frame.ends_with(')')))
    frame = trim(after);
  else if (!tabbed || !timed_)
    return false;
  const auto module = eat_module(frame);
  if (const auto offset = frame.rfind("+0x");
      offset != Text::npos && is_hex(frame.substr(offset + 3)))
    frame = frame.substr(0, offset);
  key_.assign(module).append(1, '\n').append(frame);
  frames_.push_back(known_.get(key_, [&] {
    const auto symbol = perf_symbol(frame, module);
    return Known{log_.symbol_of(symbol), symbol.named};
  }));
  limits::depth.check(frames_.size());
  return true;
}

bool PerfStacks::choose_event() {
  const int rank = !is_tracepoint(event_) ? 3 : event_ == "sched:sched_switch" ? 2 : 1;
  if (rank > rank_) {
    ignored_ += log_.size();
    log_.forget_records();
    incomplete_ = unnamed_ = 0;
    by_period_ = false;
    rank_ = rank;
    chosen_ = event_;
  }
  return event_ == chosen_;
}

void PerfStacks::end_sample() {
  if (std::exchange(in_sample_, false) && (certain_ || !frames_.empty())) {
    if (choose_event())
      keep_sample();
    else
      ++ignored_;
  }
  frames_.clear();
}

void PerfStacks::keep_sample() {
  StackId stack = frames_.empty() ? log_.unknown_stack() : 0;
  for (const auto& frame : std::views::reverse(frames_)) {
    stack = log_.stack_of(stack, frame.symbol);
    unnamed_ += frame.named ? 0U : 1U;
  }
  incomplete_ += frames_.empty() ? 1U : 0U;
  const auto track = log_.track_of(pid_, tid_);
  log_.threads()[track].name = trim(task_);
  const bool is_time = event_ == "cpu-clock" || event_ == "task-clock";
  by_period_ = by_period_ || (!is_time && period_ > 1);
  log_.add({ts_, std::max<std::int64_t>(period_, is_time ? 0 : 1), stack, track,
            is_time ? CallRecord::Type::sample : CallRecord::Type::counted});
}

void PerfStacks::finish(const std::string& name, Diagnostics& diagnostics) {
  end_sample();
  diagnostics.count(Anomaly::call_records_ignored, ignored_);
  diagnostics.count(Anomaly::stacks_incomplete, incomplete_);
  diagnostics.count(Anomaly::frames_unnamed, unnamed_);
  const auto event = chosen_.empty() ? "events" : printable(chosen_);
  if (ignored_ > 0)
    diagnostics.notice(fmt::format("{} has samples of several events; those of {} were kept, and "
                                   "{} others left out",
                                   name, event, ignored_));
  if (by_period_)
    diagnostics.notice(fmt::format(
        "each sample of {} counts as its period, so the numbers of samples are {}", name, event));
}

} // namespace ergon::traces
