#include <ergon/app/command.hpp>
#include <ergon/app/common_options.hpp>
#include <ergon/app/output_options.hpp>
#include <ergon/app/recording_options.hpp>
#include <ergon/app/service/exporters.hpp>
#include <ergon/app/signals.hpp>

#include <csignal>

namespace ergon::app {

namespace {

void describe_replay(Options& options) {
  options.add("Input", {{"sensor", "NAME", "take this host's reports, where there are several"},
                        {"per-core", "", "also give each core's figures"}});
  describe_power_options(options);
  options.add("Power", {{"tdp", "WATTS", "what the recorded machine draws when fully busy"}});
  describe_output_options(options);
  options.add("Output", {{"summary", "", "write only the summary"}});
  describe_export_options(options);
}

int run_replay(const Arguments& arguments) {
  if (arguments.operands().empty())
    throw UsageError{"nothing to replay; give files, a folder, - or listen:PORT"};
  auto settings = monitor_settings(arguments);
  const Signals signals{SIGINT, SIGTERM};
  Meter meter{meter_settings(arguments)};
  bool from_files = true;
  for (const auto& input : arguments.operands()) {
    std::error_code error;
    refuse_to_replace(input, arguments);
    from_files = from_files && (std::filesystem::is_regular_file(input, error) ||
                                std::filesystem::is_directory(input, error));
  }
  add_output(arguments, meter, {.ticks = !arguments.has("summary"), .batch = from_files}, settings);
  Exporters exporters;
  exporters.add(arguments, settings);
  meter.replay({.inputs = arguments.operands(),
                .sensor = arguments.text("sensor").value_or(""),
                .stop = signals.descriptor()},
               std::move(settings));
  return 0;
}

} // namespace

Command replay_command() {
  return {"replay",
          "INPUT...",
          "run recorded readings through the formulas",
          "  ergon replay night.ergon --formula share --summary\n"
          "  ergon replay reports.jsonl --format csv -o joules.csv\n"
          "  ergon replay core.csv rapl.csv msr.csv --summary\n"
          "  ergon replay listen:8080 --format json\n",
          describe_replay,
          run_replay};
}

} // namespace ergon::app
