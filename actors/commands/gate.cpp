#include <ergon/actors/commands/gate.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/bus/text.hpp>

#include <algorithm>
#include <fmt/format.h>

namespace ergon {

Gate::Gate(std::string_view text) {
  // An event's name may have an equals sign of its own.
  const auto equals = std::min(text.rfind('='), text.size());
  measure_ = trim(text.substr(0, equals));
  limit_ = parse_number<double>(text.substr(std::min(equals + 1, text.size()))).value_or(NAN);
  if (measure_.empty() || !std::isfinite(limit_))
    throw UsageError{fmt::format("--fail-above takes a measure and a plain number, as in "
                                 "joules=50 or wall_seconds=0.2, not '{}'",
                                 printable(text))};
}

std::size_t Gate::find_measure(const ExperimentResults& results) const {
  if (const auto position = results.find(measure_))
    return *position;
  std::vector<std::string> names;
  for (const auto& measure : results.measures) {
    if (measure.name == measure_)
      return names.size();
    names.push_back(measure.name);
  }
  throw UsageError{
      printable(fmt::format("--fail-above names '{}', which is not measured here; there are {}",
                            measure_, fmt::join(names, ", ")))};
}

std::vector<std::string> Gate::objections(const ExperimentResults& results) const {
  const auto measure = find_measure(results);
  std::vector<std::string> sentences;
  for (const auto& command : results.commands) {
    const auto& result = command.measures[measure];
    const auto subject = printable(fmt::format("{} of '{}'", measure_, command.name));
    if (result.mean.value > limit_)
      sentences.push_back(
          fmt::format("{} is {:.9g}, above the limit of {}", subject, result.mean.value, limit_));
    else if (result.runs < command.runs.size())
      sentences.push_back(subject + " is unknown, so it cannot pass its limit");
    else if (result.mean.has(Mark::partial))
      sentences.push_back(subject + " is only a lower bound, so it cannot pass its limit");
  }
  return sentences;
}

} // namespace ergon
