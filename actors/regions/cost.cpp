#include <ergon/actors/regions/cost.hpp>

#include <ergon/bus/spelling.hpp>
#include <ergon/bus/text.hpp>

#include <algorithm>
#include <fmt/format.h>
#include <ostream>

namespace ergon {

namespace {

std::string in_words(Figure figure, std::string_view what, std::string_view remark = {}) {
  if (!figure.known())
    return fmt::format("unknown {}", what);
  std::vector<std::string_view> remarks;
  for (const auto& [mark, name] : mark_names)
    if (figure.has(mark))
      remarks.push_back(name);
  if (!remark.empty())
    remarks.push_back(remark);
  const auto number = figure.value >= 1000 ? fmt::format("{:.0f}", figure.value)
                                           : fmt::format("{:.4g}", figure.value);
  return fmt::format("{} {}{}", number, what,
                     remarks.empty() ? "" : fmt::format(" ({})", fmt::join(remarks, ", ")));
}

} // namespace

Cost::Cost(Events events, const Odometers& start, const Odometers& end)
    : cpu_seconds{end.cpu_seconds.since(start.cpu_seconds)}, joules{end.joules.since(start.joules)},
      events_{std::move(events)} {
  for (std::size_t event = 0; event < events_->size(); ++event)
    counts_[event] = end.counts[event].since(start.counts[event]);
}

std::span<const std::string> Cost::events() const {
  return events_ ? std::span{*events_} : std::span<const std::string>{};
}

Figure Cost::count(std::string_view event) const {
  if (!events_)
    return {};
  const auto found = std::ranges::find(*events_, event);
  if (found == events_->end())
    reject_name("counted event", event, *events_);
  return counts_[static_cast<std::size_t>(found - events_->begin())];
}

std::string to_string(const Cost& cost) {
  auto text =
      fmt::format("{}{}, {}, {}", cost.calls == 1 ? "" : fmt::format("{} calls, ", cost.calls),
                  in_words({cost.wall_seconds}, "s wall"), in_words(cost.cpu_seconds, "s CPU"),
                  in_words(cost.joules, "J", cost.too_short ? "too short for the meter" : ""));
  for (std::size_t event = 0; event < cost.events().size(); ++event)
    text += ", " + in_words(cost.counts()[event], printable(cost.events()[event]));
  return text;
}

std::ostream& operator<<(std::ostream& out, const Cost& cost) {
  return out << to_string(cost);
}

} // namespace ergon
