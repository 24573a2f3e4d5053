#include <ergon/app/command.hpp>
#include <ergon/app/common_options.hpp>
#include <ergon/app/measured_command.hpp>
#include <ergon/app/output_options.hpp>

namespace ergon::app {

namespace {

void describe_run(Options& options) {
  describe_counting_options(options);
  options.add("Counting", {{"no-children", "", "leave out the command's descendants"},
                           {"by", "KEY", "split the command into rows: process or app"},
                           {"all,a", "", "also give the machine, other and idle rows"}});
  describe_power_options(options);
  describe_output_options(options);
  describe_machine_options(options);
}

int run_once(const Arguments& arguments) {
  const auto command = arguments.operands();
  if (command.empty())
    throw UsageError{"no command to run; give one as in `ergon run -- make`"};
  auto settings = monitor_settings(arguments);
  read_targets(arguments, settings);
  std::erase_if(settings.targets, [](const Target& target) { return target.kind == Kind::app; });
  auto signals = command_signals();
  Meter meter{meter_settings(arguments)};
  add_output(arguments, meter, {.ticks = false, .default_descriptor = STDERR_FILENO}, settings);
  return measure_command(meter, std::move(settings), command, signals).status;
}

} // namespace

Command run_command() {
  return {"run",
          "-- COMMAND...",
          "measure a command and its descendants, and exit with its status",
          "  ergon run -- make -j8\n"
          "  ergon run --by app -- ./build.sh\n"
          "  ergon run -e cycles,instructions --format json -o cost.json -- ./benchmark\n",
          describe_run,
          run_once,
          true};
}

} // namespace ergon::app
