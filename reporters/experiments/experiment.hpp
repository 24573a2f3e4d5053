#pragma once

#include <ergon/bus/reporter.hpp>
#include <ergon/reporters/layout.hpp>

#include <map>

namespace ergon {

/// The values that a sweep gave its parameters, by name.
using SweptValues = std::map<std::string, std::string>;

/// What is needed to repeat an experiment. A text that is unknown is empty.
struct ExperimentSetup {
  std::string version;
  std::string cpu_model;
  std::size_t hardware_threads = 0;
  std::string kernel;
  std::string governor;
  std::string power_supply;
  About about;
  std::string shell; ///< Empty if commands are executed directly.
  std::size_t runs = 0;
  std::size_t warmup_runs = 0;
  double cooldown_seconds = 0;
  std::uint32_t seed = 0;
  std::map<std::string, double> idle_watts; ///< By device.
};

struct RunFigures {
  std::size_t order = 0; ///< Its place among the runs of all commands, from 1.
  int status = 0;
  std::int64_t time_ns = 0;
  std::int64_t interval_ns = 0;
  bool throttled = false;
  std::vector<Figure> figures; ///< One for each measure.
};

/// One measure over one command's runs, and against the best command. What is unknown is NaN.
struct MeasureResult {
  std::size_t runs = 0; ///< Those in which it was known.
  Figure mean;
  double low = NAN;
  double high = NAN;
  double deviation = NAN;
  double median = NAN;
  double min = NAN;
  double max = NAN;
  std::size_t outliers = 0;
  double ratio = NAN;
  double ratio_low = NAN;
  double ratio_high = NAN;
  std::string_view verdict; ///< "higher", "lower", "unclear", or empty without an interval.
};

struct CommandResults {
  std::string name;
  std::string command;
  std::string preparation;
  SweptValues parameters;
  std::vector<RunFigures> runs;
  std::vector<MeasureResult> measures;
  AnomalyCounts anomalies{};
};

/// All that the formats show of an experiment.
struct ExperimentResults {
  ExperimentSetup setup;
  bool complete = true;
  std::vector<Field> measures;
  std::size_t ranked_by = 0;            ///< A position among `measures`.
  std::vector<CommandResults> commands; ///< The best first. Each has at least one run.
  double background_cpus = NAN;         ///< How many CPUs other work kept busy, on average.
  std::vector<std::string> warnings;
  std::vector<std::string> notes;

  /// Returns the position of a measure, such as "joules" or "counters.cycles".
  [[nodiscard]] std::optional<std::size_t> find(std::string_view path) const;
};

[[nodiscard]] std::vector<std::string> experiment_format_names();

/// Throws a UsageError for an unknown format.
[[nodiscard]] std::string render_experiment(const ExperimentResults& results,
                                            std::string_view format);

} // namespace ergon
