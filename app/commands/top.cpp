#include <ergon/app/command.hpp>
#include <ergon/app/common_options.hpp>
#include <ergon/app/top/top_loop.hpp>
#include <ergon/bus/error.hpp>
#include <ergon/bus/text.hpp>
#include <ergon/reporters/table.hpp>
#include <ergon/reporters/top/board_sheet.hpp>

#include <algorithm>
#include <csignal>

namespace ergon::app {

namespace {

void describe_top(Options& options) {
  options.add("View",
              {{"by", "KEY", "start with these rows: app, container, process, workload or cgroup"},
               {"sort", "KEY", "watts, joules, cpu or name (watts)"},
               {"filter", "TEXT", "list only the rows whose name or id holds this"}});
  options.add("Counting", {{"events,e", "EVENT,...", "count these; `ergon events` lists them"},
                           {"interval,i", "TIME", "time between refreshes (1s)"}});
  describe_power_options(options);
  describe_machine_options(options);
}

int run_top(const Arguments& arguments) {
  if (const auto operands = arguments.operands(); !operands.empty())
    throw UsageError{"top shows the whole machine; to narrow it, give --filter " +
                     printable(operands[0])};
  auto settings = monitor_settings(arguments);
  read_targets(arguments, settings);
  if (settings.by == Split::none)
    settings.by = Split::app;
  const std::vector<std::string> keys{"watts", "joules", "cpu", "name"};
  constexpr std::array titles{top::titles::watts, top::titles::joules, top::titles::cpu,
                              top::titles::name};
  top::Listing listing{titles.at(arguments.choice("sort", keys).value_or(0))};
  listing.filter = arguments.text("filter").value_or("");
  const bool light = std::ranges::none_of(
      std::array{"backend", "events", "formula", "model", "expression", "plugin"},
      [&](const char* name) { return arguments.has(name); });
  auto meter = meter_settings(arguments);
  Terminal::require();

  Signals signals{SIGINT, SIGTERM, SIGHUP, SIGTSTP, SIGCONT, SIGWINCH};
  Feeds feeds{std::move(meter), std::move(settings), light};
  TopView view{feeds, std::move(listing)};
  show_until_quit(feeds, view, signals);
  signals.wind_up([&] { std::fputs(anomaly_lines(feeds.stop()).c_str(), stderr); });
  return 0;
}

} // namespace

Command top_command() {
  return {"top",
          "",
          "show what everything costs now, in a live table",
          "  ergon top\n"
          "  ergon top --by container --sort joules\n"
          "  ergon top --by process --filter postgres -e cycles,cache-misses -i 500ms\n",
          describe_top,
          run_top};
}

} // namespace ergon::app
