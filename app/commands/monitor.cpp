#include <ergon/app/command.hpp>
#include <ergon/app/common_options.hpp>
#include <ergon/app/output_options.hpp>
#include <ergon/app/signals.hpp>

#include <csignal>
#include <sys/eventfd.h>

namespace ergon::app {

namespace {

void describe_monitor(Options& options) {
  describe_target_options(options);
  describe_counting_options(options);
  options.add("Counting", {{"duration,d", "TIME", "stop after this long (run until Ctrl-C)"}});
  describe_power_options(options);
  describe_output_options(options);
  describe_machine_options(options);
}

int run_monitor(const Arguments& arguments) {
  auto settings = monitor_settings(arguments);
  read_targets(arguments, settings);
  settings.duration = arguments.duration("duration").value_or(settings.duration);
  const Descriptor ended{::eventfd(0, EFD_CLOEXEC)};
  settings.on_end = [&ended] { ::eventfd_write(ended.number(), 1); };

  Signals signals{SIGINT, SIGTERM, SIGHUP};
  Meter meter{meter_settings(arguments)};
  add_output(arguments, meter, {}, settings);
  auto monitor = meter.monitor(std::move(settings));
  signals.wait(ended.number());
  signals.wind_up([&] { monitor.stop(); });
  if (const auto failure = monitor.failure())
    std::rethrow_exception(failure);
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
          "  ergon monitor --by workload --carbon-intensity 250\n",
          describe_monitor,
          run_monitor};
}

} // namespace ergon::app
