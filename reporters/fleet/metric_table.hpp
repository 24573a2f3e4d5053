#pragma once

#include <ergon/reporters/fleet/metric_names.hpp>
#include <ergon/reporters/fleet/row_names.hpp>
#include <ergon/reporters/text_buffer.hpp>

#include <chrono>
#include <map>

namespace ergon::fleet {

/// The running totals behind a page of metrics: rows by metrics. It is not thread-safe.
class MetricTable {
public:
  using Time = std::chrono::steady_clock::time_point;

  /// How long the totals of a row stay after the last frame that had it.
  static constexpr std::chrono::minutes grace{5};
  static constexpr std::size_t most_rows = 10'000;
  static constexpr std::size_t most_figures = 250'000;

  struct Totals {
    std::string about;          ///< The labels of its `info` series, if it has any.
    std::vector<double> values; ///< By metric. NaN where it has no series.
    int holders = 0;            ///< How often it is among the `totals` of feeds.
    Time gone;                  ///< When the last of them let go.
  };

  /// What the table remembers of one monitor from frame to frame.
  struct Feed {
    std::string labels;
    RowsPtr rows;
    std::vector<NamedRow> named;
    std::vector<Totals*> totals; ///< For each of `named`. Null for a machine that is another's.
    std::uint64_t folded = 0;    ///< How many of them are totalled in "[more]".
    bool has_machine = false;
  };

  /// Adds a frame. Its machine row counts in part, or with a share of none not at all.
  void add(Feed& feed, const Frame& frame, const About& about, std::optional<double> machine_share,
           Time now);

  /// Notes that a monitor has ended, and its rows with it.
  void release(Feed& feed, Time now);

  /// Forgets the rows whose grace is over. Returns whether there were any.
  bool expire(Time now);

  void write(TextBuffer& text) const;

private:
  using Rows = std::map<std::string, Totals>; ///< By the text of their labels.

  void place_rows(Feed& feed, const Frame& frame, const About& about, bool with_machine, Time now);
  Totals& totals_of(Feed& feed, const NamedRow& row, std::size_t row_limit);
  void rest(Totals& totals) const;
  void add_series(const Feed& feed, const Series& series, double seconds, double machine_share);
  void add_figure(Totals& totals, std::size_t metric, double figure, double seconds,
                  double share) const;
  void forget_gauges(Totals& totals, const Column& column);
  const std::vector<std::size_t>& metrics_for(const Column& column, Mark marks);
  void write_family(TextBuffer& text, std::size_t scope,
                    const std::vector<std::size_t>& family) const;
  void write_labels(TextBuffer& text) const;

  std::array<Rows, scope_names.size()> rows_;
  std::vector<Metric> metrics_;
  std::map<std::string, std::vector<std::size_t>> families_; ///< Positions in `metrics_`, by name.
  std::map<Column, std::map<Mark, std::vector<std::size_t>>> by_column_;
  Time next_expiry_ = Time::max();
};

void write_heading(TextBuffer& text, std::string_view name, std::string_view type,
                   std::string_view help);

/// Each label in the two lists has a comma after it.
void write_sample(TextBuffer& text, std::string_view name, std::string_view labels,
                  std::string_view more_labels, double value);

} // namespace ergon::fleet
