#include <ergon/app/command.hpp>
#include <ergon/app/common_options.hpp>
#include <ergon/app/experiments/experiment_options.hpp>
#include <ergon/app/output_options.hpp>

#include <fmt/format.h>

namespace ergon::app {

namespace {

void describe_compare(Options& options) {
  describe_experiment_options(options, "how often to run each command (10)");
  describe_counting_options(options);
  options.add("Counting", {{"no-children", "", "leave out the commands' descendants"}});
  describe_power_options(options);
  options.add("Output", {{"format", "NAME",
                          fmt::format("{} (table)", fmt::join(experiment_format_names(), ", "))}});
  describe_file_options(options, "the results");
  describe_machine_options(options);
}

int run_compare(const Arguments& arguments) {
  return run_experiment(arguments, Operands::command_lines);
}

} // namespace

Command compare_command() {
  return {"compare",
          "'COMMAND' 'COMMAND'...",
          "rank commands over interleaved runs, with 95% intervals",
          "  ergon compare 'gzip -c log' 'zstd -c log'\n"
          "  ergon compare -r 30 -w 2 -L level=1,6,9 'xz -{level} -c log' --format markdown\n"
          "  ergon compare -P jobs=1..8 --prepare 'make clean' --cooldown 10s 'make -j{jobs}'\n",
          describe_compare,
          run_compare};
}

} // namespace ergon::app
