#pragma once

#include <ergon/actors/commands/gate.hpp>
#include <ergon/app/arguments.hpp>

namespace ergon::app {

/// The options that `run -r` and `compare` share.
void describe_experiment_options(Options& options, const std::string& runs_help);

/// Throws a UsageError if an option is given that only repeated runs can use.
void refuse_experiment_options(const Arguments& arguments);

enum class Operands {
  one_command, ///< Its output stays its own, and the results go to standard error.
  command_lines,
};

/// Runs the experiment, writes its results and returns the exit status.
[[nodiscard]] int run_experiment(const Arguments& arguments, Operands operands);

[[nodiscard]] std::vector<Gate> gates_of(const Arguments& arguments);

/// Says what does not pass, and returns the exit status.
[[nodiscard]] int judge(const std::vector<Gate>& gates, const ExperimentResults& results);

} // namespace ergon::app
