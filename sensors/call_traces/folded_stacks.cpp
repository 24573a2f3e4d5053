#include <ergon/sensors/call_traces/folded_stacks.hpp>

#include <ergon/bus/text.hpp>
#include <ergon/sensors/traces/event_line.hpp>

#include <algorithm>
#include <cmath>
#include <fmt/format.h>

namespace ergon::traces {

namespace {

bool is_folded_remark(Text line) {
  return line.empty() || line == "#" || line.starts_with("# ") || line.starts_with("// ");
}

/// Leaves the stack in `line`. A whole count keeps all its 64 bits.
std::optional<long double> eat_folded_count(Text& line) {
  const auto word = eat_word_back(line);
  skip_blanks_back(line);
  if (const auto whole = parse_number<std::uint64_t>(word))
    return *whole;
  const auto count = parse_number<double>(word);
  return count && *count >= 0 && std::isfinite(*count) ? count : std::nullopt;
}

bool has_folded_count(Text line) {
  return eat_folded_count(line) && !line.empty();
}

std::int64_t samples_in(long double count) {
  if (count > limits::weight.most)
    limits::weight.refuse();
  return std::llround(count);
}

Symbol folded_symbol(Text name) {
  Symbol symbol;
  if (name.ends_with("_[k]") || name.ends_with("_[j]")) {
    symbol.origin = name.ends_with("_[k]") ? Symbol::Origin::kernel : Symbol::Origin::jit;
    name.remove_suffix(4);
  }
  symbol.named = !name.empty() && name != "[unknown]";
  symbol.name = symbol.named ? name : "[unknown]";
  return symbol;
}

class FoldedPaths {
public:
  explicit FoldedPaths(CallLog& log) : log_{log} {}

  /// Folded files are usually sorted, so a line shares most of its frames with the previous one.
  StackId stack_of(Text frames) {
    const auto shared =
        static_cast<std::size_t>(std::ranges::mismatch(frames, previous_).in1 - frames.begin());
    previous_ = frames;
    while (!prefixes_.empty() && prefixes_.back().first > shared)
      prefixes_.pop_back();
    auto [start, stack] = prefixes_.empty() ? Prefix{} : prefixes_.back();
    while (start < frames.size()) {
      const auto end = std::min(frames.find(';', start), frames.size());
      stack = log_.stack_of(stack, symbol_of(frames.substr(start, end - start)));
      start = end + 1;
      prefixes_.emplace_back(start, stack);
    }
    return stack == 0 ? log_.unknown_stack() : stack;
  }

private:
  using Prefix = std::pair<std::size_t, StackId>; ///< Its size includes the separator.

  SymbolId symbol_of(Text name) {
    return symbols_.get(name, [&] { return log_.symbol_of(folded_symbol(trim(name))); });
  }

  CallLog& log_;
  TextTable<SymbolId> symbols_;
  std::string previous_;
  std::vector<Prefix> prefixes_;
};

} // namespace

bool looks_folded(std::string_view start) {
  int votes = 0;
  bool any = false;
  while (!start.empty()) {
    auto line = trim(take_until(start, '\n'));
    if (is_folded_remark(line))
      continue;
    if (EventLine event; parse_event_line(line, event) && event.timed)
      return false;
    const bool folded =
        eat_folded_count(line) && line.find_first_not_of("0123456789.,;:+- \t") != Text::npos;
    any = any || folded;
    // A line with several frames outweighs a few of a tool's messages.
    constexpr int sure = 4;
    votes += !folded ? -1 : line.find(';') == Text::npos ? 1 : sure;
  }
  return any && votes > 0;
}

void read_folded(TraceText& text, CallLog& log, Diagnostics& diagnostics) {
  FoldedPaths paths{log};
  const auto track = log.track_of(0, 0);
  std::uint64_t number = 0;
  std::uint64_t skipped = 0;
  bool rounded = false;
  bool paired = true;
  for (auto lines = text.next_lines(); !lines.empty(); lines = text.next_lines()) {
    while (!lines.empty()) {
      ++number;
      const auto whole = trim(take_until(lines, '\n'));
      auto line = whole;
      if (is_folded_remark(line))
        continue;
      if (const auto count = eat_folded_count(line)) {
        rounded = rounded || *count != std::round(*count);
        paired = paired && has_folded_count(line);
        if (const auto samples = samples_in(*count); samples > 0)
          log.add({0, samples, paths.stack_of(line), track, CallRecord::Type::counted});
      } else if (skipped++ == 0) {
        diagnostics.notice(fmt::format("{}, line {} is the first that does not end in a count: {}",
                                       text.name(), number, shown_part(whole)));
      }
    }
  }
  diagnostics.count(Anomaly::call_records_skipped, skipped);
  if (paired && log.size() > 1)
    diagnostics.notice(text.name() +
                       " ends every line in two numbers, as difffolded.pl does, and the "
                       "first was taken as a part of the name; import each profile by itself, and "
                       "use `report --diff`");
  if (rounded)
    diagnostics.notice(text.name() + " has counts with fractions, which were rounded");
}

} // namespace ergon::traces
