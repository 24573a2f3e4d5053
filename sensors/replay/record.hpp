#pragma once

#include <ergon/bus/diagnostics.hpp>
#include <ergon/bus/error.hpp>
#include <ergon/bus/frame.hpp>

#include <map>
#include <optional>
#include <set>

namespace ergon::replay {

/// One record is unusable, though those after it may be fine. The text names the cause.
class BadRecord : public Error {
public:
  using Error::Error;
};

/// Returns a short, printable, quoted piece of an input, for a message.
[[nodiscard]] std::string excerpt(std::string_view text);

/// Reads an integer, also as a program that holds it as a double writes it.
[[nodiscard]] std::optional<std::int64_t> whole_number(std::string_view text);

/// Whether a text is empty, or a word that data tools write for a missing number.
[[nodiscard]] bool means_unknown(std::string_view text);

/// Returns a count or an amount. Throws BadRecord, naming it, if it is none or cannot be one.
[[nodiscard]] double checked_amount(std::optional<double> number, std::string_view name,
                                    std::string_view text = {});

/// Returns the number of a socket, CPU or core. Throws BadRecord if the text is none.
[[nodiscard]] int checked_position(std::string_view text, std::string_view name);

struct Value {
  std::uint32_t column = 0; ///< In the ColumnCatalog.
  Figure figure;
};

/// The events of one HWPC group on one CPU, or the figures of one of Ergon's rows.
struct Sample {
  int socket = 0;
  int cpu = 0;
  double enabled_ns = Figure{}.value;
  double running_ns = Figure{}.value;
  std::size_t first_value = 0;
  std::size_t end_value = 0;
};

enum class Origin {
  none, ///< The record is not wanted, as a summary or another host's report is not.
  hwpc,
  ergon,
};

/// What one JSON object or CSV row says. It is valid until its input is read again.
struct Record {
  Origin origin = Origin::none;
  std::int64_t time_ns = 0;
  std::int64_t interval_ns = 0; ///< Zero unless Ergon wrote the record.
  Kind kind = Kind::container;
  std::string_view target;
  decltype(Row::labels) labels;
  std::vector<Sample> samples;
  std::vector<Value> values;

  void clear();

  /// Keeps a sample, which owns the values added since the previous one.
  void end_sample(Sample sample) {
    sample.first_value = samples.empty() ? 0 : samples.back().end_value;
    sample.end_value = values.size();
    samples.push_back(sample);
  }
};

/// Numbers the columns that the inputs name, in the order in which they first do.
class ColumnCatalog {
public:
  /// Throws an Error past the limit.
  std::uint32_t number_of(Section section, int core, std::string_view name) {
    // Records repeat the order of their names, so the one that came next before is tried first.
    if (!columns_.empty()) {
      const auto guess = successors_[latest_];
      const auto& column = *columns_[guess];
      if (column.core == core && column.section == section && column.name == name)
        return latest_ = guess;
    }
    return look_up(section, core, name);
  }

  [[nodiscard]] std::span<const ColumnPtr> columns() const { return columns_; }

private:
  std::uint32_t look_up(Section section, int core, std::string_view name);

  std::vector<ColumnPtr> columns_;
  std::vector<std::uint32_t> successors_;
  std::map<std::tuple<Section, int, std::string_view>, std::uint32_t> numbers_;
  std::uint32_t latest_ = 0;
};

/// Keeps the reports of different hosts apart.
class SensorChoice {
public:
  explicit SensorChoice(std::string wanted) : name_{std::move(wanted)}, asked_{!name_.empty()} {}

  bool takes(std::string_view name) { return (found_ && name == name_) || takes_new(name); }

  /// Throws a UsageError if the user has to choose among the hosts seen so far.
  void check_single() const;

  /// Throws a UsageError if the chosen host has not been seen, but others have.
  void check_found() const;

  [[nodiscard]] const std::string& name() const { return name_; }

private:
  bool takes_new(std::string_view name);

  std::string name_;
  bool asked_;
  bool found_ = false;
  std::set<std::string> others_;
};

/// What the readers of all inputs share.
struct Intake {
  SensorChoice sensors;
  bool per_core = false;
  ColumnCatalog columns;
  bool guest = false;
  int complaints = 0;

  /// Tells the user of the first few faults. The rest are only counted.
  void complain(const std::string& text, Diagnostics& diagnostics) {
    constexpr int most_complaints = 5;
    if (complaints == most_complaints)
      return;
    ++complaints;
    diagnostics.notice(text);
  }

  /// Adds an event of an HWPC group to a record, or to its sample if it is one of the two times.
  void add_event(Record& record, Sample& sample, std::string_view name, double number) {
    if (name == "time_enabled")
      sample.enabled_ns = number;
    else if (name == "time_running")
      sample.running_ns = number;
    else
      record.values.push_back({columns.number_of(Section::counter, -1, name), {number}});
  }
};

} // namespace ergon::replay
