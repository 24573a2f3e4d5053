#include <ergon/app/command.hpp>
#include <ergon/app/common_options.hpp>
#include <ergon/app/measured_command.hpp>
#include <ergon/app/output_options.hpp>
#include <ergon/app/probe_options.hpp>
#include <ergon/app/recording_options.hpp>
#include <ergon/app/sample_options.hpp>
#include <ergon/app/until_stopped.hpp>
#include <ergon/recording/frames/tick_joiner.hpp>
#include <ergon/reporters/recording/long_ticks.hpp>

#include <csignal>
#include <fmt/format.h>
#include <sys/utsname.h>

namespace ergon::app {

namespace {

void describe_record(Options& options) {
  describe_file_options(options, "the recording");
  options.add("Output",
              {{"format", "NAME", "of the summary on standard error: table, csv or json (table)"},
               {"aggregate", "HOW", "add a row over the targets: sum, min, max, mean or median"}});
  describe_target_options(options);
  describe_counting_options(options);
  options.add("Counting", {{"threads", "", "also record when each thread runs and why it waits"},
                           {"duration,d", "TIME", "stop after this long (run until Ctrl-C)"}});
  describe_probe_options(options);
  describe_sample_options(options);
  describe_power_options(options);
  describe_machine_options(options);
}

MonitorSettings settings_to_record(const Arguments& arguments) {
  auto settings = monitor_settings(arguments);
  read_targets(arguments, settings);
  // The command's words come last, and have been taken for the names of applications.
  settings.targets.resize(settings.targets.size() - arguments.after_dashes().size());
  settings.threads = arguments.has("threads");
  settings.probe = chosen_probe(arguments);
  settings.samples = sample_settings(arguments);
  settings.duration = arguments.duration("duration").value_or(settings.duration);
  if (arguments.has("duration") && !arguments.after_dashes().empty())
    throw UsageError{
        "a command is recorded to its end; to limit it, put `timeout SECONDS` before it"};
  if (const auto how = arguments.text("aggregate"))
    settings.aggregator = Aggregator::named(*how);
  return settings;
}

Recipe<Reporter> summary_on_stderr(const Arguments& arguments) {
  const std::vector<std::string> formats{"table", "csv", "json"};
  const FormatSettings format{.format = formats[arguments.choice("format", formats).value_or(0)],
                              .ticks = false};
  return {"the summary", [format] {
            return make_reporter(format, Output::to_descriptor(STDERR_FILENO, "standard error"));
          }};
}

std::string kernel_release() {
  utsname system{};
  ::uname(&system);
  return fmt::format("{} {} {}", system.sysname, system.release, system.machine);
}

int run_record(const Arguments& arguments) {
  // Past a limit on the size of files, a write should fail rather than kill the process.
  const Signals file_limit{SIGXFSZ};
  auto recording = recorder_settings(arguments, "ergon record -o run.ergon -- make");
  auto settings = settings_to_record(arguments);
  const auto& command = arguments.after_dashes();
  if (!command.empty())
    recording.on_failure = [](const std::string& cause) {
      say("recording has stopped, and the command goes on: " + cause);
    };
  auto signals = command.empty() ? Signals{SIGINT, SIGTERM, SIGHUP} : command_signals();
  Meter meter{meter_settings(arguments)};

  auto& description = recording.description;
  description.machine = meter.machine();
  description.kernel = kernel_release();
  description.threads = settings.threads || (settings.probe && meter.can_follow_threads());
  settings.steady_stamps = settings.threads || settings.probe || settings.samples;
  // The probe has readings taken early when it is busy, and those are joined into ticks too.
  if (const auto period = recording::reading_period(settings.period);
      period != settings.period || settings.probe)
    description.tick_ns = std::exchange(settings.period, period).count();
  settings.reporters.push_back(recorder(recording));
  settings.reporters.push_back(in_ticks_of(description.tick_ns, summary_on_stderr(arguments)));

  int status = 0;
  if (command.empty())
    monitor_until_stopped(meter, std::move(settings), signals);
  else
    status = measure_command(meter, std::move(settings), command, signals).status;
  const std::string_view view = arguments.has("threads") ? "threads" : "";
  say_written(recording, arguments.has("calls") || arguments.has("samples") ? "flat" : view);
  return status;
}

} // namespace

Command record_command() {
  return {"record",
          "-o FILE (TARGET... | -- COMMAND...)",
          "write what applications or a command cost to a file, for report, query and replay",
          "  ergon record -o build.ergon --threads -- make -j8\n"
          "  ergon record -o solver.ergon --calls --root solve -- ./solver\n"
          "  ergon record -o api.ergon --samples node -d 30s\n"
          "  ergon record -o db.ergon --threads postgres -d 30s\n"
          "  ergon record -o night.ergon --by workload -i 1m\n",
          describe_record,
          run_record};
}

} // namespace ergon::app
