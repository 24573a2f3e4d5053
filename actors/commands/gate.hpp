#pragma once

#include <ergon/reporters/experiments/experiment.hpp>

namespace ergon {

/// A limit on the mean of a measure, for failing a build.
class Gate {
public:
  /// Takes MEASURE=LIMIT. Throws a UsageError for anything else.
  explicit Gate(std::string_view text);

  /// Throws a UsageError if the results have no such measure.
  [[nodiscard]] std::size_t find_measure(const ExperimentResults& results) const;

  /// Returns a sentence for each command that does not pass, as one whose figure is unknown cannot.
  [[nodiscard]] std::vector<std::string> objections(const ExperimentResults& results) const;

private:
  std::string measure_;
  double limit_ = 0;
};

} // namespace ergon
