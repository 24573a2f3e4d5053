#include <ergon/reporters/experiments/experiment.hpp>

#include <ergon/bus/spelling.hpp>
#include <ergon/bus/text.hpp>
#include <ergon/reporters/experiments/renderers.hpp>

namespace ergon {

namespace {

constexpr std::array experiment_formats{
    std::pair{"table", &experiment_as_table},
    std::pair{"csv", &experiment_as_csv},
    std::pair{"json", &experiment_as_json},
    std::pair{"markdown", &experiment_as_markdown},
};

} // namespace

std::optional<std::size_t> ExperimentResults::find(std::string_view path) const {
  for (std::size_t position = 0; position < measures.size(); ++position)
    if (measures[position].path() == path)
      return position;
  return std::nullopt;
}

std::vector<std::string> experiment_format_names() {
  std::vector<std::string> names;
  names.reserve(experiment_formats.size());
  for (const auto& [name, render] : experiment_formats)
    names.emplace_back(name);
  return names;
}

std::string render_experiment(const ExperimentResults& results, std::string_view format) {
  for (const auto& [name, render] : experiment_formats)
    if (name == format)
      return render(results);
  reject_name("format", format, experiment_format_names());
}

std::vector<std::string_view> names_of_marks(Mark marks) {
  std::vector<std::string_view> names;
  for (const auto& [mark, name] : mark_names)
    if (Figure{.marks = marks}.has(mark))
      names.push_back(name);
  return names;
}

} // namespace ergon
