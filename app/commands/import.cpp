#include <ergon/app/command.hpp>
#include <ergon/app/output_options.hpp>
#include <ergon/app/progress.hpp>
#include <ergon/app/recording_options.hpp>
#include <ergon/app/signals.hpp>
#include <ergon/reporters/readable.hpp>

#include <csignal>
#include <fmt/format.h>
#include <poll.h>

namespace ergon::app {

namespace {

void describe_import(Options& options) {
  describe_file_options(options, "the recording");
}

bool signal_waits(const Signals& signals) {
  pollfd signal{signals.descriptor(), POLLIN};
  return ::poll(&signal, 1, 0) > 0;
}

/// A signal is the only end that a stream such as trace_pipe has, but a file is read whole or not
/// at all.
TraceSettings trace_to_import(const std::string& input, const Signals& signals, Progress& bar) {
  std::error_code error;
  const bool whole = std::filesystem::is_regular_file(input == "-" ? "/dev/stdin" : input, error) &&
                     std::filesystem::file_size(input == "-" ? "/dev/stdin" : input, error) > 0;
  const auto show = [&signals, &bar, whole](std::uint64_t bytes, std::uint64_t total_bytes) {
    if (whole && signal_waits(signals))
      throw Error{"interrupted, so no recording is written"};
    const auto read = static_cast<double>(bytes);
    bar.show(total_bytes == 0 ? 0 : read / static_cast<double>(total_bytes),
             readable_amount(read, "B") + " read");
  };
  return {input, show, whole ? -1 : signals.descriptor()};
}

int run_import(const Arguments& arguments) {
  if (arguments.operands().size() != 1)
    throw UsageError{"give one trace, or - for standard input, as in "
                     "`ergon import trace.txt -o trace.ergon`"};
  const auto input = arguments.operands()[0];
  refuse_to_replace(input, arguments);
  auto recording = recorder_settings(arguments, "ergon import trace.txt -o trace.ergon");
  recording.description.imported = recording.description.threads = true;
  const Signals file_limit{SIGXFSZ};
  const Signals signals{SIGINT, SIGTERM, SIGHUP};
  Progress bar;
  const auto summary =
      Meter{}.import_trace(trace_to_import(input, signals, bar),
                           {.reporters = {recorder(recording)},
                            .on_notice = [&bar](const std::string& text) { bar.notice(text); }});
  bar.clear();
  for (std::size_t i = 0; i < anomaly_table.size(); ++i)
    if (const auto& anomaly = anomaly_table[i];
        summary.anomalies[i] != 0 && anomaly.severity != Severity::info)
      say(fmt::format("warning: {} {}: {}", anomaly.name, summary.anomalies[i],
                      anomaly.description));
  say_written(recording);
  return 0;
}

} // namespace

Command import_command() {
  return {"import",
          "INPUT -o FILE",
          "make a recording from ftrace, trace-cmd, perf script, trace-event JSON or folded stacks",
          "  ergon import trace.txt.gz -o trace.ergon\n"
          "  perf script --ns | ergon import - -o sched.ergon\n"
          "  ergon import main.cpp.json -o compile.ergon\n",
          describe_import,
          run_import};
}

} // namespace ergon::app
