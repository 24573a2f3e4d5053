#pragma once

#include <ergon/actors/commands/child.hpp>
#include <ergon/actors/commands/gate.hpp>
#include <ergon/actors/commands/run_log.hpp>
#include <ergon/app/measured_command.hpp>
#include <ergon/app/progress.hpp>

#include <set>

namespace ergon::app {

struct ExperimentPlan {
  std::vector<CommandVariant> commands;
  std::size_t runs = 10;
  std::size_t warmup_runs = 0;
  std::chrono::nanoseconds cooldown{};
  std::chrono::nanoseconds idle = std::chrono::seconds{1}; ///< Spent only where there is a meter.
  std::uint32_t seed = 0;
  bool ignore_failure = false;
  bool shows_progress = true;
  std::vector<int> silenced; ///< The commands' standard streams that go to /dev/null.
  std::vector<Gate> gates;
  MeterSettings machine;
  MonitorSettings monitor;
};

struct ExperimentOutcome {
  int status = 0;                           ///< Of the failure or signal that ended it early.
  std::optional<ExperimentResults> results; ///< None if no run was finished.
};

/// Carries out one experiment.
class Experimenter {
public:
  Experimenter(ExperimentPlan plan, Signals& signals);

  [[nodiscard]] ExperimentOutcome run();

private:
  [[nodiscard]] ExperimentSetup describe() const;
  [[nodiscard]] Monitor watch_nothing();
  void measure_idle_power();
  void run_all(RunLog& log);
  CommandResult run_one(const CommandVariant& command);
  [[nodiscard]] CommandResult measure(const std::vector<std::string>& arguments);
  void note_own_share(ExperimentResults& results);
  void rest(std::chrono::nanoseconds time);
  void show(std::string_view activity);

  ExperimentPlan plan_;
  Signals& signals_;
  Progress progress_;
  std::size_t runs_done_ = 0;
  std::mutex said_mutex_;
  std::set<std::string> said_;
  Meter meter_;
  Child dormant_{{"true"}};
  std::optional<Monitor> keeper_; ///< Watches `dormant_`, so that the sensors outlive each run.
};

} // namespace ergon::app
