#include <ergon/app/calls/live_options.hpp>
#include <ergon/app/command.hpp>
#include <ergon/app/common_options.hpp>
#include <ergon/app/output_options.hpp>
#include <ergon/app/sample_options.hpp>
#include <ergon/app/service/exporters.hpp>
#include <ergon/app/service/service.hpp>
#include <ergon/app/until_stopped.hpp>
#include <ergon/sensors/system/privilege.hpp>

#include <csignal>

namespace ergon::app {

namespace {

void describe_monitor(Options& options) {
  describe_target_options(options);
  describe_counting_options(options);
  options.add("Counting", {{"duration,d", "TIME", "stop after this long (run until Ctrl-C)"},
                           {"threads", "", "also give the time that threads spent in each state"}});
  describe_sample_options(options);
  describe_live_function_options(options);
  describe_power_options(options);
  describe_output_options(options);
  describe_export_options(options);
  describe_machine_options(options);
  options.add("Service",
              {{"config", "FILE", "run the monitors that this describes; SIGHUP reads it again"}});
}

MonitorSettings settings_to_monitor(const Arguments& arguments) {
  auto settings = monitor_settings(arguments);
  read_targets(arguments, settings);
  settings.duration = arguments.duration("duration").value_or(settings.duration);
  settings.threads = arguments.has("threads");
  settings.samples = sample_settings(arguments);
  return settings;
}

int run_monitor(const Arguments& arguments) {
  keep_capabilities_from_commands();
  if (arguments.has("config")) {
    Options options;
    describe_monitor(options);
    run_service(options, arguments, settings_to_monitor);
    return 0;
  }
  auto settings = settings_to_monitor(arguments);
  Signals signals{SIGINT, SIGTERM, SIGHUP};
  Meter meter{meter_settings(arguments)};
  add_output(arguments, meter, {}, settings);
  Exporters exporters;
  exporters.add(arguments, settings);
  monitor_until_stopped(meter, std::move(settings), signals);
  return 0;
}

} // namespace

Command monitor_command() {
  return {"monitor",
          "TARGET...",
          "report what applications cost at every tick, and then in all",
          "  ergon monitor firefox\n"
          "  ergon monitor nginx postgres --all -i 100ms -d 30s --format json -o costs.jsonl\n"
          "  ergon monitor --match 'java .*kafka' -e cycles,cache-misses --per-core\n"
          "  ergon monitor postgres --samples --top 5\n"
          "  ergon monitor --by workload --carbon-intensity 250\n"
          "  ergon monitor --by workload --prometheus 9797\n"
          "  ergon monitor --config /etc/ergon/ergon.conf\n",
          describe_monitor,
          run_monitor};
}

} // namespace ergon::app
