#pragma once

#include <ergon/reporters/experiments/experiment.hpp>

namespace ergon {

[[nodiscard]] std::string experiment_as_table(const ExperimentResults& results);
[[nodiscard]] std::string experiment_as_markdown(const ExperimentResults& results);
[[nodiscard]] std::string experiment_as_csv(const ExperimentResults& results);
[[nodiscard]] std::string experiment_as_json(const ExperimentResults& results);

[[nodiscard]] std::vector<std::string_view> names_of_marks(Mark marks);

} // namespace ergon
