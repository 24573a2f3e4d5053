#include <ergon/reporters/csv_text.hpp>
#include <ergon/reporters/experiments/renderers.hpp>
#include <ergon/reporters/json_text.hpp>
#include <ergon/reporters/table.hpp>

#include <algorithm>
#include <fmt/format.h>
#include <set>
#include <variant>

namespace ergon {

namespace {

/// Named texts and numbers that JSON and CSV both show. An empty text and NaN are unknown.
using Facts = std::vector<std::pair<std::string, std::variant<std::string, double>>>;

Facts setup_facts(const ExperimentSetup& setup) {
  return {{"ergon_version", setup.version},
          {"cpu", setup.cpu_model},
          {"hardware_threads", static_cast<double>(setup.hardware_threads)},
          {"kernel", setup.kernel},
          {"governor", setup.governor},
          {"power_supply", setup.power_supply},
          {"backend", setup.about.backend},
          {"formula", setup.about.formula},
          {"shell", setup.shell},
          {"warmup_runs", static_cast<double>(setup.warmup_runs)},
          {"cooldown_seconds", setup.cooldown_seconds},
          {"seed", static_cast<double>(setup.seed)}};
}

Facts measure_facts(const MeasureResult& result) {
  return {{"runs", static_cast<double>(result.runs)},
          {"mean", result.mean.value},
          {"low", result.low},
          {"high", result.high},
          {"stddev", result.deviation},
          {"median", result.median},
          {"min", result.min},
          {"max", result.max},
          {"outliers", static_cast<double>(result.outliers)},
          {"ratio", result.ratio},
          {"ratio_low", result.ratio_low},
          {"ratio_high", result.ratio_high},
          {"verdict", std::string{result.verdict}}};
}

std::string number_or(double value, std::string_view unknown) {
  return std::isfinite(value) ? fmt::format("{:.15g}", value) : std::string{unknown};
}

std::string json_text_or_null(std::string_view text) {
  return text.empty() ? "null" : json_string(text);
}

template <class Texts>
std::string json_array_of(const Texts& texts) {
  std::string members;
  for (const auto& text : texts)
    members += (members.empty() ? "" : ",") + json_string(text);
  return '[' + members + ']';
}

class JsonMembers {
public:
  /// `value` is JSON already.
  template <class Value>
  JsonMembers& add(std::string_view key, const Value& value) {
    fmt::format_to(std::back_inserter(text_), "{}{}:{}", empty() ? "" : ",", json_string(key),
                   value);
    return *this;
  }

  JsonMembers& add(const Facts& facts) {
    for (const auto& [key, fact] : facts) {
      const auto* text = std::get_if<std::string>(&fact);
      add(key, text ? json_text_or_null(*text) : number_or(std::get<double>(fact), "null"));
    }
    return *this;
  }

  [[nodiscard]] bool empty() const { return text_.empty(); }
  [[nodiscard]] std::string object() const { return '{' + text_ + '}'; }

private:
  std::string text_;
};

/// Begins a line with the fields that the summary of a single run has.
JsonMembers json_figures(std::string_view type, const ExperimentResults& results,
                         const CommandResults& command, const RunFigures& run) {
  JsonMembers line;
  line.add("type", json_string(type)).add("time_ns", run.time_ns);
  line.add("interval_ns", run.interval_ns).add("kind", json_string("command"));
  line.add("target", json_string(command.name));
  std::map<Section, JsonMembers> within;
  JsonMembers flags;
  for (std::size_t i = 0; i < run.figures.size(); ++i) {
    const auto& measure = results.measures[i];
    const auto section = measure.column->section;
    const auto figure = run.figures[i];
    (section == Section::field ? line : within[section])
        .add(measure.name, number_or(figure.value, "null"));
    if (measure.shown == Shown::watts)
      line.add(measure.name.substr(0, measure.name.rfind("watts")) + "power_source",
               json_text_or_null(figure.power_source()));
    if (const auto marks = names_of_marks(Layout::flags(measure, figure)); !marks.empty())
      flags.add(section == Section::counter ? measure.name : measure.path(), json_array_of(marks));
  }
  line.add("counters", within[Section::counter].object());
  line.add("values", within[Section::value].object());
  const auto& about = results.setup.about;
  line.add({{"backend", about.backend}, {"formula", about.formula}});
  if (about.guest)
    line.add("guest", true);
  if (!flags.empty())
    line.add("flags", flags.object());
  JsonMembers parameters;
  for (const auto& [name, value] : command.parameters)
    parameters.add(name, json_string(value));
  line.add("parameters", parameters.object());
  return line;
}

RunFigures mean_run(const CommandResults& command) {
  RunFigures mean{.time_ns = command.runs.back().time_ns};
  for (const auto& run : command.runs)
    mean.interval_ns += run.interval_ns;
  mean.interval_ns /= std::ssize(command.runs);
  for (const auto& measure : command.measures)
    mean.figures.push_back(measure.mean);
  return mean;
}

std::string json_summary(const ExperimentResults& results, std::size_t place) {
  const auto& command = results.commands[place];
  JsonMembers statistics;
  for (std::size_t i = 0; i < results.measures.size(); ++i)
    statistics.add(results.measures[i].path(),
                   JsonMembers{}.add(measure_facts(command.measures[i])).object());
  return json_figures("summary", results, command, mean_run(command))
      .add({{"command", command.command}, {"prepare", command.preparation}})
      .add("rank", place + 1)
      .add("runs", command.runs.size())
      .add("statistics", statistics.object())
      .add("stats", json_stats(command.anomalies))
      .object();
}

std::string json_experiment(const ExperimentResults& results) {
  JsonMembers idle_watts;
  for (const auto& [device, watts] : results.setup.idle_watts)
    idle_watts.add(device, number_or(watts, "null"));
  return JsonMembers{}
      .add("type", json_string("experiment"))
      .add(setup_facts(results.setup))
      .add("guest", results.setup.about.guest)
      .add("runs", results.setup.runs)
      .add("complete", results.complete)
      .add("idle_watts", idle_watts.object())
      .add("ranked_by", json_string(results.measures.at(results.ranked_by).path()))
      .add("background_cpus", number_or(results.background_cpus, "null"))
      .add("warnings", json_array_of(results.warnings))
      .add("notes", json_array_of(results.notes))
      .object();
}

Facts csv_facts(const ExperimentResults& results, std::size_t place, std::size_t position,
                const std::set<std::string>& parameters) {
  const auto& command = results.commands[place];
  const auto& measure = results.measures[position];
  const auto& result = command.measures[position];
  Facts facts{{"rank", static_cast<double>(place + 1)}, {"target", command.name}};
  for (const auto& name : parameters) {
    const auto value = command.parameters.find(name);
    facts.emplace_back("parameters." + name,
                       value == command.parameters.end() ? "" : value->second);
  }
  facts.emplace_back("measure", measure.path());
  facts.emplace_back("unit", measure.shown == Shown::watts ? "W" : measure.column->unit);
  std::ranges::copy(measure_facts(result), std::back_inserter(facts));
  facts.emplace_back(
      "flags", fmt::to_string(fmt::join(names_of_marks(shown_marks(measure, result.mean)), " ")));
  std::ranges::copy(setup_facts(results.setup), std::back_inserter(facts));
  return facts;
}

} // namespace

std::string experiment_as_json(const ExperimentResults& results) {
  auto text = json_experiment(results) + '\n';
  for (std::size_t place = 0; place < results.commands.size(); ++place)
    for (const auto& run : results.commands[place].runs)
      text += json_figures("run", results, results.commands[place], run)
                  .add("rank", place + 1)
                  .add("order", run.order)
                  .add("status", run.status)
                  .add("throttled", run.throttled)
                  .object() +
              '\n';
  for (std::size_t place = 0; place < results.commands.size(); ++place)
    text += json_summary(results, place) + '\n';
  return text;
}

std::string experiment_as_csv(const ExperimentResults& results) {
  std::set<std::string> parameters;
  for (const auto& command : results.commands)
    for (const auto& [name, value] : command.parameters)
      parameters.insert(name);
  std::string text;
  for (const auto& [name, fact] : csv_facts(results, 0, 0, parameters))
    text += csv_cell(name) + ',';
  text.back() = '\n';
  for (std::size_t place = 0; place < results.commands.size(); ++place)
    for (std::size_t measure = 0; measure < results.measures.size(); ++measure) {
      for (const auto& [name, fact] : csv_facts(results, place, measure, parameters)) {
        const auto* words = std::get_if<std::string>(&fact);
        text += (words ? csv_cell(*words) : number_or(std::get<double>(fact), "")) + ',';
      }
      text.back() = '\n';
    }
  return text;
}

} // namespace ergon
