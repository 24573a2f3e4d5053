#include <ergon/app/experiments/experimenter.hpp>

#include <ergon/app/experiments/live_calibration.hpp>
#include <ergon/app/experiments/pause.hpp>
#include <ergon/bus/frame_sum.hpp>
#include <ergon/bus/text.hpp>
#include <ergon/formulas/power/energy.hpp>
#include <ergon/formulas/statistics/intervals.hpp>
#include <ergon/formulas/statistics/run_order.hpp>
#include <ergon/reporters/table.hpp>

#include <algorithm>
#include <fmt/format.h>

namespace ergon::app {

namespace {

/// Ends an experiment early, with the runs so far.
class Halt : public Error {
public:
  Halt(const std::string& what, int exit_status) : Error{what}, status{exit_status} {}
  int status;
};

void halt_on_signal(int signal) {
  if (signal != 0)
    throw Halt{"interrupted", 128 + signal};
}

/// Gives each row all that the other meters read, as `machine_joules` does for the package's.
void add_machine_energies(Frame& totals) {
  for (const auto device : std::span{learnable_devices}.subspan(1)) {
    const auto reading = totals.find(Section::reading, reading_name(device));
    if (!reading.empty())
      std::ranges::fill(
          totals.put(make_column({Section::field, "machine_" + reading_name(device), "J"})),
          reading[machine_row]);
  }
}

} // namespace

Experimenter::Experimenter(ExperimentPlan plan, Signals& signals)
    : plan_{std::move(plan)}, signals_{signals}, meter_{plan_.machine} {
  plan_.monitor.power.frozen = true;
  plan_.monitor.on_notice = [this](const std::string& text) {
    const std::lock_guard lock{said_mutex_};
    if (said_.insert(text).second)
      progress_.notice(text);
  };
  keeper_ = watch_nothing();
}

Monitor Experimenter::watch_nothing() {
  auto settings = plan_.monitor;
  settings.targets = {Target::process(dormant_.pid())};
  settings.period = {};
  settings.reporters.clear();
  settings.custom.reporters.clear();
  return meter_.monitor(std::move(settings));
}

ExperimentSetup Experimenter::describe() const {
  const auto& roots = plan_.machine.roots;
  return {.version = ERGON_VERSION,
          .cpu_model = meter_.machine().cpu_model,
          .hardware_threads = meter_.machine().topology.cpus.size(),
          .kernel = read_kernel_release(roots),
          .governor = read_governors(roots),
          .power_supply = ConditionsProbe{roots}.read().supply,
          .about = keeper_->about(),
          .shell = plan_.commands.front().shell,
          .runs = plan_.runs,
          .warmup_runs = plan_.warmup_runs,
          .cooldown_seconds = std::chrono::duration<double>{plan_.cooldown}.count(),
          .seed = plan_.seed,
          .idle_watts = plan_.monitor.power.idle_watts};
}

void Experimenter::show(std::string_view activity) {
  const auto all = plan_.commands.size() * (plan_.warmup_runs + plan_.runs);
  if (plan_.shows_progress)
    progress_.show(static_cast<double>(runs_done_) / static_cast<double>(all), activity);
}

void Experimenter::rest(std::chrono::nanoseconds time) {
  halt_on_signal(pause_for(time, signals_));
}

void Experimenter::measure_idle_power() {
  if (plan_.idle.count() == 0 || !has_cpu_meter(plan_.machine))
    return;
  show("measuring idle power");
  auto monitor = watch_nothing();
  rest(plan_.idle);
  const auto totals = monitor.stop().totals;
  for (const auto device : learnable_devices)
    if (const auto joules = totals.at(machine_row, Section::reading, reading_name(device));
        joules.known() && !joules.has(Mark::partial))
      plan_.monitor.power.idle_watts[std::string{device}] = joules.value / totals.tick.seconds();
}

CommandResult Experimenter::measure(const std::vector<std::string>& arguments) {
  auto result = measure_command(meter_, plan_.monitor, arguments, signals_, plan_.silenced);
  halt_on_signal(result.interrupted);
  // A terminal's signal can end the command before Ergon has seen its own.
  rest({});
  auto& totals = result.summary.totals;
  std::ranges::fill(totals.put(make_column({Section::field, "wall_seconds", "s"})),
                    Figure{result.wall_seconds});
  add_machine_energies(totals);
  derive(totals);
  return result;
}

CommandResult Experimenter::run_one(const CommandVariant& command) {
  const auto advice = std::ranges::count(plan_.silenced, STDERR_FILENO) > 0
                          ? "; --show-output shows its messages"
                          : "";
  if (!command.preparation_arguments.empty()) {
    const auto prepared = run_unmeasured(command.preparation_arguments, signals_, plan_.silenced);
    halt_on_signal(prepared.interrupted);
    rest({});
    if (prepared.status != 0)
      throw Halt{fmt::format("the preparation '{}' failed with status {}{}",
                             printable(command.preparation), prepared.status, advice),
                 prepared.status};
  }
  rest(plan_.cooldown);
  auto result = measure(command.arguments);
  if (result.status != 0 && !plan_.ignore_failure)
    throw Halt{fmt::format("'{}' failed with status {}{}; --ignore-failure goes on regardless",
                           printable(command.text), result.status, advice),
               result.status};
  ++runs_done_;
  return result;
}

void Experimenter::run_all(RunLog& log) {
  const auto& commands = plan_.commands;
  for (const auto next : interleaved_order(commands.size(), plan_.warmup_runs, plan_.seed)) {
    show("warming up: " + commands[next].name);
    run_one(commands[next]);
  }
  ConditionsProbe probe{plan_.machine.roots};
  for (const auto next : interleaved_order(commands.size(), plan_.runs, plan_.seed)) {
    show(commands[next].name);
    const auto result = run_one(commands[next]);
    log.add(next, result.summary, result.status, probe.read());
    // A mistyped measure is refused now rather than after the last run.
    if (log.runs() == 1)
      for (const auto& gate : plan_.gates)
        std::ignore = gate.find_measure(log.results());
  }
}

void Experimenter::note_own_share(ExperimentResults& results) {
  constexpr double short_seconds = 0.05;
  constexpr int empty_runs = 5;
  const auto wall = results.find("wall_seconds").value();
  if (std::ranges::none_of(results.commands, [&](const CommandResults& command) {
        return command.measures[wall].median < short_seconds;
      }))
    return;
  const auto& shell = results.setup.shell;
  const auto empty = shell.empty() ? std::vector<std::string>{"/bin/true"}
                                   : std::vector<std::string>{shell, "-c", ""};
  if (::access(empty[0].c_str(), X_OK) != 0 && shell.empty())
    return;
  std::vector<double> wall_seconds;
  std::vector<double> cpu_seconds;
  for (int run = 0; run < empty_runs; ++run) {
    const auto result = measure(empty);
    wall_seconds.push_back(result.wall_seconds);
    cpu_seconds.push_back(
        result.summary.totals.at(targets_row, Section::field, columns::cpu_seconds).value);
  }
  const auto median = [](const std::vector<double>& seconds) {
    return readable_figure(Field{make_column({.unit = "s"})}, {Samples{seconds}.quantile(0.5)});
  };
  results.notes.push_back(fmt::format(
      "starting {} takes {} of wall time and {} of CPU time here, which the figures include",
      shell.empty() ? "an empty program" : "the shell", median(wall_seconds), median(cpu_seconds)));
}

ExperimentOutcome Experimenter::run() {
  ExperimentOutcome outcome;
  std::optional<RunLog> log;
  try {
    measure_idle_power();
    run_all(log.emplace(describe(), plan_.commands));
    note_own_share(outcome.results.emplace(log->results()));
  } catch (const Halt& halt) {
    progress_.notice(halt.what());
    outcome.status = halt.status;
  } catch (const ExecError& error) {
    progress_.notice(error.what());
    outcome.status = error.status;
  }
  if (!outcome.results && log && log->runs() > 0)
    outcome.results = log->results();
  progress_.clear();
  return outcome;
}

} // namespace ergon::app
