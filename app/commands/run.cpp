#include <ergon/actors/commands/run_log.hpp>
#include <ergon/app/command.hpp>
#include <ergon/app/common_options.hpp>
#include <ergon/app/experiments/experiment_options.hpp>
#include <ergon/app/measured_command.hpp>
#include <ergon/app/output_options.hpp>

namespace ergon::app {

namespace {

void describe_run(Options& options) {
  describe_counting_options(options);
  options.add("Counting", {{"no-children", "", "leave out the command's descendants"},
                           {"by", "KEY", "split the command into rows: process or app"},
                           {"all,a", "", "also give the machine, other and idle rows"}});
  describe_experiment_options(options,
                              "repeat it, for means with 95% intervals; allows --format markdown");
  describe_power_options(options);
  describe_output_options(options);
  describe_machine_options(options);
}

int run_measured(const Arguments& arguments) {
  const auto command = arguments.operands();
  if (command.empty())
    throw UsageError{"no command to run; give one as in `ergon run -- make`"};
  if (arguments.has("runs"))
    return run_experiment(arguments, Operands::one_command);
  refuse_experiment_options(arguments);
  const auto gates = gates_of(arguments);
  auto settings = monitor_settings(arguments);
  read_targets(arguments, settings);
  std::erase_if(settings.targets, [](const Target& target) { return target.kind == Kind::app; });
  auto signals = command_signals();
  Meter meter{meter_settings(arguments)};
  add_output(arguments, meter, {.ticks = false, .default_descriptor = STDERR_FILENO}, settings);
  const auto result = measure_command(meter, std::move(settings), command, signals);
  if (result.status != 0 || gates.empty())
    return result.status;
  RunLog log{{}, variants_of({.commands = {command}})};
  log.add(0, result.summary);
  return judge(gates, log.results());
}

} // namespace

Command run_command() {
  return {"run",
          "-- COMMAND...",
          "measure a command and its descendants, and exit with its status",
          "  ergon run -- make -j8\n"
          "  ergon run -r 10 --warmup 1 --fail-above joules=50 -- ./benchmark\n"
          "  ergon run --by app -- ./build.sh\n"
          "  ergon run -e cycles,instructions --format json -o cost.json -- ./benchmark\n",
          describe_run,
          run_measured,
          true};
}

} // namespace ergon::app
