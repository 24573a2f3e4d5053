#include <ergon/app/calls/profile_report.hpp>
#include <ergon/app/calls/whole_option.hpp>
#include <ergon/app/command.hpp>
#include <ergon/app/html/html_options.hpp>
#include <ergon/app/output_options.hpp>
#include <ergon/app/recording_options.hpp>
#include <ergon/reporters/reports/thread_formats.hpp>
#include <ergon/reporters/reports/tick_report.hpp>

namespace ergon::app {

namespace {

void describe_report(Options& options) {
  options.add("View", {{"threads", "", "where the time of each thread and application went"},
                       {"top", "N",
                        "list this many functions (30 in a table; 0 for all), or with --threads "
                        "this many wakers and functions (3)"},
                       {"ticks", "", "give each tick before the summary"}});
  describe_profile_options(options);
  describe_range_options(options);
  options.add("Output", {{"format", "NAME", "table, csv or json (table)"}});
  options.add("Output",
              {{"html", "OUT", "write one page with charts, a timeline and a flame graph"}});
  describe_file_options(options, "the report");
}

int run_report(const Arguments& arguments) {
  if (arguments.operands().size() != 1)
    throw UsageError{"give one recording, as in `ergon report FILE`"};
  if (arguments.has("threads") && arguments.has("ticks"))
    throw UsageError{"--threads and --ticks are two reports; choose one"};
  const std::vector<std::string> formats{"table", "csv", "json"};
  constexpr std::array thread_writers{write_threads_table, write_threads_csv, write_threads_json};
  const auto format = arguments.choice("format", formats).value_or(0);
  const auto top = whole_option<std::size_t>(arguments, "top").value_or(3);
  refuse_to_replace(arguments.operands()[0], arguments);
  Destination destination{arguments, STDOUT_FILENO};
  if (write_html_report(arguments) == Remaining::nothing)
    return 0;
  const auto open_output = [&destination] {
    auto output = destination.open();
    output->batch();
    return output;
  };

  const recording::Reader reader{arguments.operands()[0]};
  warn_if_unfinished(reader);
  if (wants_profile(arguments, reader)) {
    report_profile(arguments, reader, format, open_output);
    destination.open()->flush();
    return 0;
  }
  // An imported trace has no ticks, so its threads are all that there is to summarise.
  const bool threads =
      arguments.has("threads") || (reader.description().imported && !arguments.has("ticks"));
  const auto extent =
      reader.extent(threads ? recording::streams::scheduling : recording::streams::frames);
  if (!extent)
    throw Error{reader.name() + (threads ? " has no scheduler events" : " has no ticks") +
                (threads && !reader.description().threads ? "; record it with --threads" : "")};
  const auto range = chosen_range(arguments, *extent);
  if (threads) {
    const auto summary = summarise_threads(reader, range, top);
    thread_writers.at(format)(summary, *open_output());
  } else {
    const FormatSettings settings{.format = formats[format], .ticks = arguments.has("ticks")};
    report_ticks(reader, range,
                 {"the report", [&] { return make_reporter(settings, open_output()); }});
  }
  destination.open()->flush();
  return 0;
}

} // namespace

Command report_command() {
  return {"report",
          "FILE",
          "summarise a recording",
          "  ergon report run.ergon\n"
          "  ergon report run.ergon --html run.html\n"
          "  ergon report run.ergon --threads --from 2s --to 2.5s\n"
          "  ergon report run.ergon --threads --format json\n"
          "  ergon report run.ergon --flat --sort self_joules\n"
          "  ergon report before.ergon --tree --diff after.ergon\n",
          describe_report,
          run_report};
}

} // namespace ergon::app
