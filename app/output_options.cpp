#include <ergon/app/output_options.hpp>

#include <ergon/app/calls/live_options.hpp>
#include <ergon/bus/text.hpp>
#include <ergon/reporters/calls/top_functions.hpp>

#include <algorithm>
#include <fmt/format.h>
#include <sys/utsname.h>

namespace ergon::app {

Destination::Destination(const Arguments& arguments, int default_descriptor,
                         const std::string& option)
    : path_{arguments.text(option)}, force_{arguments.has("force")},
      default_descriptor_{default_descriptor} {
  if (path_ == "-") {
    path_.reset();
    default_descriptor_ = STDOUT_FILENO;
  }
  if (std::error_code error; path_ && !force_ && std::filesystem::is_regular_file(*path_, error))
    throw UsageError{
        fmt::format("{} exists; give --force to replace it", printable(path_->string()))};
}

std::shared_ptr<Output> Destination::open() {
  if (!opened_ && path_)
    opened_ = Output::to_file(*path_, force_);
  else if (!opened_)
    opened_ = Output::to_descriptor(default_descriptor_, default_descriptor_ == STDOUT_FILENO
                                                             ? "standard output"
                                                             : "standard error");
  return opened_;
}

void describe_file_options(Options& options, const std::string& what) {
  options.add("Output", {{"output,o", "FILE", "write " + what + " to this file"},
                         {"force", "", "replace the file if it exists"}});
}

void describe_output_options(Options& options) {
  options.add(
      "Output",
      {{"format", "NAME", fmt::format("{} or a plugin's (table)", fmt::join(format_names(), ", "))},
       {"aggregate", "HOW", "add a row over each tick's targets: sum, min, max, mean or median"}});
  describe_file_options(options, "the results");
}

void add_output(const Arguments& arguments, const Meter& meter, const OutputStyle& style,
                MonitorSettings& settings) {
  utsname system{};
  ::uname(&system);
  auto names = format_names();
  for (const auto& custom : settings.custom.formats) {
    if (std::ranges::count(names, lower_case(custom.name)) > 0)
      throw UsageError{fmt::format("two formats are called '{}'", printable(custom.name))};
    names.push_back(lower_case(custom.name));
  }
  FormatSettings format{
      .ticks = style.ticks, .topology = meter.machine().topology, .host = system.nodename};
  if (const auto chosen = arguments.choice("format", names))
    format.format = names[*chosen];
  CustomFormat custom;
  for (const auto& offered : settings.custom.formats)
    if (lower_case(offered.name) == format.format)
      custom = offered;
  if (format.format == "hwpc")
    settings.reporter_needs = hwpc_needs(format.topology);
  if (const auto how = arguments.text("aggregate"))
    settings.aggregator = Aggregator::named(*how);
  const auto functions = functions_to_show(arguments, format.format);
  if (!functions && (arguments.has("prometheus") || arguments.has("influx")) &&
      !arguments.has("format") && !arguments.has("output"))
    return;
  const auto destination = style.destination
                               ? style.destination
                               : std::make_shared<Destination>(arguments, style.default_descriptor);
  const auto make = [format, custom, functions, destination, batch = style.batch] {
    const auto output = destination->open();
    if (custom.make)
      return custom.make([output](std::string_view text) { output->write(text); });
    if (batch)
      output->batch();
    return functions ? make_top_functions(format, *functions, output)
                     : make_reporter(format, output);
  };
  settings.reporters.push_back({"the output", make});
}

} // namespace ergon::app
