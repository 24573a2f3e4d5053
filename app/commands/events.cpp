#include <ergon/actors/checkup.hpp>
#include <ergon/app/command.hpp>
#include <ergon/app/common_options.hpp>
#include <ergon/bus/error.hpp>
#include <ergon/bus/text.hpp>

#include <algorithm>
#include <fmt/format.h>

namespace ergon::app {

namespace {

void describe_events(Options& options) {
  options.add("Listing", {{"all,a", "", "also list the events that cannot be counted here"}});
  describe_machine_options(options);
}

int run_events(const Arguments& arguments) {
  const auto filter = fmt::to_string(fmt::join(arguments.operands(), " "));
  auto events = examine_events(meter_settings(arguments), filter);
  if (events.empty())
    throw Error{fmt::format("no event's name contains '{}'", printable(filter))};
  const auto hidden = std::erase_if(events, [all = arguments.has("all")](const EventStatus& event) {
    return !all && !event.countable;
  });
  std::size_t width = 5;
  for (const auto& event : events)
    width = std::clamp<std::size_t>(event.name.size(), width, 48);
  fmt::print("{:<{}}  {:<8}  {:<12}  {}\n", "event", width, "source", "encoding", "description");
  for (const auto& event : events) {
    const auto remark = event.countable ? event.remark : "not here: " + event.remark;
    fmt::print("{:<{}}  {:<8}  {:<12}  {}{}\n", event.name, width, event.source, event.encoding,
               event.description, remark.empty() ? "" : " [" + remark + "]");
  }
  std::fflush(stdout);
  if (hidden > 0)
    say(fmt::format("{} more cannot be counted here; --all says why", hidden));
  return 0;
}

} // namespace

Command events_command() {
  return {"events",
          "[PART-OF-NAME]",
          "list the events that this machine can count",
          "  ergon events\n"
          "  ergon events --all cache\n",
          describe_events,
          run_events};
}

} // namespace ergon::app
