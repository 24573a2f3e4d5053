#pragma once

#include <ergon/actors/commands/variants.hpp>
#include <ergon/sensors/conditions/conditions.hpp>

namespace ergon {

/// Gathers the runs of an experiment, and works out its results.
class RunLog {
public:
  RunLog(ExperimentSetup setup, std::span<const CommandVariant> commands);

  void add(std::size_t command, const Summary& summary, int status = 0,
           const Conditions& conditions = {});

  [[nodiscard]] std::size_t runs() const { return runs_; }

  /// There must have been a run.
  [[nodiscard]] ExperimentResults results() const;

private:
  ExperimentSetup setup_;
  Layout layout_;
  std::vector<CommandResults> commands_; ///< Their runs' figures are by each field's serial.
  std::size_t runs_ = 0;
  Conditions conditions_{.background_cpu_seconds = 0}; ///< Of all runs together.
};

} // namespace ergon
