#include <ergon/app/calls/profile_report.hpp>
#include <ergon/app/command.hpp>
#include <ergon/app/output_options.hpp>
#include <ergon/app/recording_options.hpp>
#include <ergon/bus/text.hpp>
#include <ergon/reporters/exports/exports.hpp>
#include <ergon/reporters/table.hpp>

#include <algorithm>
#include <fmt/format.h>

namespace ergon::app {

namespace {

enum class ExportFormat : std::uint8_t { trace_event, folded, pprof, csv };

/// Writes an export. All that can refuse it has been checked, so the output may now be replaced.
using ExportJob = std::function<void(Output&)>;

void describe_export(Options& options) {
  options.add(
      "Output",
      {{"format", "NAME", "trace-event, folded, pprof or csv (as the name after -o suggests)"},
       {"weight", "NAME", "for folded: time, samples, calls or joules (samples, else time)"},
       {"table", "NAME",
        "for csv: calls, samples, thread_state or ticks (the first that it has)"}});
  describe_file_options(options, "the export");
  describe_range_options(options);
  options.add("For folded and pprof", profile_scope_options());
}

ExportFormat export_format(const Arguments& arguments) {
  const std::vector<std::string> names{"trace-event", "folded", "pprof", "csv"};
  if (const auto chosen = arguments.choice("format", names))
    return static_cast<ExportFormat>(*chosen);
  using enum ExportFormat;
  const auto path = lower_case(arguments.text("output").value_or(""));
  for (const auto& [ending, format] : {std::pair{".json", trace_event},
                                       {".folded", folded},
                                       {".pprof", pprof},
                                       {".pb.gz", pprof},
                                       {".csv", csv}})
    if (path.ends_with(ending))
      return format;
  throw UsageError{"give --format: trace-event, folded, pprof or csv"};
}

void refuse_foreign_options(const Arguments& arguments, ExportFormat format) {
  const auto only_for = [&](const std::string& option, bool fits, std::string_view formats) {
    if (!fits && arguments.has(option))
      throw UsageError{fmt::format("--{} is only for --format {}", option, formats)};
  };
  only_for("weight", format == ExportFormat::folded, "folded");
  only_for("table", format == ExportFormat::csv, "csv");
  for (const auto& option : profile_scope_options())
    only_for(option.name, format == ExportFormat::folded || format == ExportFormat::pprof,
             "folded or pprof");
  if (format == ExportFormat::pprof && arguments.text("output").value_or("-") == "-" &&
      ::isatty(STDOUT_FILENO) == 1)
    throw UsageError{"pprof's format is binary; give -o FILE"};
}

recording::TimeRange export_range(const Arguments& arguments, const recording::CallStore& store) {
  const auto extent = exports::extent_of(store);
  if (!extent)
    throw Error{store.reader().name() + " holds nothing to export"};
  return chosen_range(arguments, *extent);
}

ExportJob folded_job(const Arguments& arguments, const recording::Reader& reader) {
  using exports::Weight;
  const std::vector<std::string> names{"time", "samples", "calls", "joules"};
  const auto chosen = arguments.choice("weight", names);
  auto tree = read_profile(arguments, reader).tree;
  const auto usual = tree.basis.sampled ? Weight::samples : Weight::time;
  const auto weight = chosen ? static_cast<Weight>(*chosen) : usual;
  if (!exports::has_weight(tree.basis, weight))
    throw Error{fmt::format(
        "the {} of {} have no {}{}", tree.basis.sampled ? "samples" : "calls", reader.name(),
        names[*chosen],
        weight == Weight::joules ? ", which need a recording's power and CPU time" : "")};
  if (const auto joules = tree.basis.joules({}); weight == Weight::joules)
    say(fmt::format("the numbers are nanojoules, {}{}", joules.power_source(),
                    joules.has(Mark::partial) ? ", and a lower bound" : ""));
  return [tree = std::move(tree), weight](Output& output) {
    exports::write_folded(tree, weight, output);
  };
}

ExportJob pprof_job(const Arguments& arguments, const recording::Reader& reader) {
  return [profile = read_profile(arguments, reader), &reader](Output& output) {
    exports::write_pprof(profile.tree, {profile.time_ns - profile.interval_ns, profile.time_ns},
                         reader.description().imported, output);
  };
}

ExportJob csv_job(const Arguments& arguments, const recording::CallStore& store) {
  const auto& reader = store.reader();
  const std::vector<std::string> names{"calls", "samples", "thread_state", "ticks"};
  const std::array present{store.has_calls(), store.has_samples(),
                           reader.extent(recording::streams::scheduling).has_value(),
                           reader.extent(recording::streams::frames).has_value()};
  constexpr std::array writers{exports::write_calls_csv, exports::write_samples_csv,
                               exports::write_states_csv, exports::write_ticks_csv};
  const auto range = export_range(arguments, store);
  const auto first = static_cast<std::size_t>(std::ranges::find(present, true) - present.begin());
  const auto table = arguments.choice("table", names).value_or(first);
  if (!present.at(table))
    throw Error{
        fmt::format("{} has no {}; try --table {}", reader.name(), names[table], names.at(first))};
  if (!arguments.has("table") && std::ranges::count(present, true) > 1)
    say(fmt::format("this is the table {}; --table chooses another", names[table]));
  return
      [&store, range, write = writers.at(table)](Output& output) { write(store, range, output); };
}

int run_export(const Arguments& arguments) {
  if (arguments.operands().size() != 1)
    throw UsageError{"give one recording, as in `ergon export FILE --format pprof -o OUT`"};
  const auto format = export_format(arguments);
  refuse_foreign_options(arguments, format);
  refuse_to_replace(arguments.operands()[0], arguments);
  Destination destination{arguments, STDOUT_FILENO};
  const recording::Reader reader{arguments.operands()[0]};
  warn_if_unfinished(reader);

  std::optional<recording::CallStore> store;
  ExportJob job;
  switch (format) {
  case ExportFormat::folded: job = folded_job(arguments, reader); break;
  case ExportFormat::pprof: job = pprof_job(arguments, reader); break;
  case ExportFormat::csv: job = csv_job(arguments, store.emplace(reader)); break;
  case ExportFormat::trace_event:
    job = [&store, range = export_range(arguments, store.emplace(reader))](Output& output) {
      exports::write_trace_event(*store, range, output);
    };
  }
  job(*destination.open());
  // The formats have no place for what the recording lost.
  std::fputs(anomaly_lines(read_stats(reader.database())).c_str(), stderr);
  return 0;
}

} // namespace

Command export_command() {
  return {"export",
          "FILE",
          "write a recording in another tool's format",
          "  ergon export run.ergon --format trace-event -o run.json --from 2s --to 3s\n"
          "  ergon export run.ergon --format folded --weight joules | flamegraph.pl > joules.svg\n"
          "  ergon export run.ergon --format pprof -o run.pb.gz\n"
          "  ergon export run.ergon --format csv --table thread_state -o states.csv\n",
          describe_export,
          run_export};
}

} // namespace ergon::app
