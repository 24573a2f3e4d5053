#pragma once

#include <ergon/reporters/experiments/experiment.hpp>

namespace ergon {

[[nodiscard]] std::string experiment_as_table(const ExperimentResults& results);
[[nodiscard]] std::string experiment_as_markdown(const ExperimentResults& results);
[[nodiscard]] std::string experiment_as_csv(const ExperimentResults& results);
[[nodiscard]] std::string experiment_as_json(const ExperimentResults& results);

/// The words of the table for people, for a format that lays them out itself.
struct ExperimentWords {
  std::vector<std::string> setup;
  std::vector<std::string> closing;
  std::vector<std::string> header;
  std::vector<std::string> commands;
  std::vector<std::vector<std::vector<std::string>>> cells; ///< By command, measure and column.
};

[[nodiscard]] ExperimentWords experiment_in_words(const ExperimentResults& results);

[[nodiscard]] std::vector<std::string_view> names_of_marks(Mark marks);

} // namespace ergon
