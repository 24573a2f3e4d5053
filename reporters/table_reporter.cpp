#include <ergon/bus/spelling.hpp>
#include <ergon/bus/text.hpp>
#include <ergon/reporters/readable.hpp>
#include <ergon/reporters/table.hpp>
#include <ergon/reporters/text_reporter.hpp>

#include <algorithm>
#include <fmt/format.h>

namespace ergon {

namespace {

constexpr std::size_t page_width = 100;
constexpr std::size_t page_lines = 24;
constexpr std::size_t least_name_width = 10;

/// Up to this many targets keep the order in which they were asked for.
constexpr std::size_t most_unsorted = 8;

std::string name_in_table(const Row& row) {
  if (row.kind <= Kind::idle || row.kind == Kind::aggregate)
    return '[' + printable(row.name) + ']';
  return (row.kind == Kind::pid ? "pid " : "") + printable(row.name);
}

std::string labels_in_table(const Row& row) {
  std::string text;
  for (const auto& [name, value] : row.labels)
    text += fmt::format(" {}={}", printable(name), printable(value));
  return text;
}

/// Puts many targets in order of their CPU time, or failing that of their energy.
void sort_busiest_first(std::vector<std::size_t>& rows, const Frame& frame) {
  const auto targets_end = std::ranges::find_if(rows, [&](std::size_t row) {
    return row < first_target_row || frame.rows()[row].kind == Kind::aggregate;
  });
  if (static_cast<std::size_t>(targets_end - rows.begin()) <= most_unsorted)
    return;
  const auto seconds = frame.find(Section::field, columns::cpu_seconds);
  const auto joules = frame.find(Section::field, columns::joules);
  const auto value = [](std::span<const Figure> figures, std::size_t row) {
    return !figures.empty() && figures[row].known() ? figures[row].value : -1;
  };
  std::ranges::sort(rows.begin(), targets_end, {}, [&](std::size_t row) {
    return std::tuple{-value(seconds, row), -value(joules, row), row};
  });
}

class TableReporter : public TextReporter {
public:
  using TextReporter::TextReporter;

private:
  void fields_changed() override {
    table_.emplace(layout().fields(), false);
    header_due_ = true;
  }

  void rows_changed(const Frame& frame) override {
    names_.resize(frame.rows().size());
    for (const auto row : layout().rows()) {
      names_[row] = name_in_table(frame.rows()[row]);
      widest_name_ = std::max(widest_name_, display_width(names_[row]));
    }
  }

  void add_frame(TextBuffer& text, const Frame& frame, const Summary* summary) override {
    order_.assign(layout().rows().begin(), layout().rows().end());
    sort_busiest_first(order_, frame);
    if (summary)
      add_summary(text, *summary);
    else if (!order_.empty())
      add_tick(text, frame);
  }

  void add_tick(TextBuffer& text, const Frame& frame) {
    constexpr std::int64_t nearly_a_second_ns = 900'000'000;
    constexpr std::size_t always_shown_width = 16;
    if (!started_)
      milliseconds_ = frame.tick.interval_ns < nearly_a_second_ns;
    const auto time = time_of_day(frame.tick.time_ns, milliseconds_) + "  ";
    const auto used = std::min(page_width, time.size() + table_->width());
    const auto width = std::min(widest_name_, std::max(always_shown_width, page_width - used));
    header_due_ |= std::exchange(name_width_, width) != width;
    header_due_ |= output().terminal() && lines_since_header_ >= page_lines;

    if (std::exchange(started_, true) && (header_due_ || tick_lines_ > 3))
      text.add('\n');
    if (std::exchange(header_due_, false)) {
      table_->add_header(text, fmt::format("{:<{}}{:<{}}", "time", time.size(), "target", width));
      lines_since_header_ = 0;
    }
    const auto start = text.view().size();
    auto marks = Mark::none;
    for (const auto row : order_)
      marks |=
          table_->add_row(text, layout(), row, time + padded_name(row, width), time.size(), "");
    tick_lines_ = static_cast<std::size_t>(std::ranges::count(text.view().substr(start), '\n'));
    lines_since_header_ += tick_lines_;

    const auto unexplained = static_cast<unsigned>(marks) & ~static_cast<unsigned>(explained_);
    text.add(legend_of(static_cast<Mark>(unexplained)));
    explained_ |= marks;
  }

  void add_summary(TextBuffer& text, const Summary& summary) const {
    text.add(fmt::format("{}Summary of {}", started_ ? "\n" : "",
                         readable_amount(summary.totals.tick.seconds(), "s")));
    if (started_)
      text.add(fmt::format(" in {} tick{}", summary.ticks, summary.ticks == 1 ? "" : "s"));
    text.add(fmt::format(" (back end {}, formula {}{})\n", printable(about().backend),
                         about().formula.empty() ? "none" : printable(about().formula),
                         about().guest ? ", guest of a virtual machine" : ""));
    const auto fields = layout().fields();
    if (order_.empty())
      text.add("No target was seen.\n");
    else if (order_.size() == 1 && (fields.empty() || fields.back().column->whole()))
      add_list(text, summary.totals, order_.front());
    else
      add_totals(text, summary.totals);
    text.add(anomaly_lines(summary.anomalies));
  }

  void add_totals(TextBuffer& text, const Frame& totals) const {
    constexpr std::size_t widest_shown = 72;
    const Table table{layout().fields(), true};
    const auto width = std::min(widest_name_, widest_shown);
    table.add_header(text, fmt::format("{:<{}}", "target", width));
    auto marks = Mark::none;
    for (const auto row : order_)
      marks |= table.add_row(text, layout(), row, padded_name(row, width), 0,
                             labels_in_table(totals.rows()[row]));
    text.add(legend_of(marks));
  }

  /// A single row has room for a line to each figure, with every digit and the marks in words.
  void add_list(TextBuffer& text, const Frame& totals, std::size_t row) const {
    text.add(names_[row] + labels_in_table(totals.rows()[row]) + '\n');
    for (const auto& field : layout().fields()) {
      if (field.shown == Shown::power_source)
        continue;
      auto figure = layout().figure(field, row);
      auto number = readable_figure(field, figure);
      if (field.shown == Shown::count && figure.value >= 0 && figure.value < 1e19)
        number = fmt::format(
            "{}", fmt::group_digits(static_cast<std::uint64_t>(std::round(figure.value))));
      figure.marks = shown_marks(field, figure);
      std::vector<std::string_view> words;
      if (field.column->total == Total::mean && !field.column->derivation)
        words.emplace_back("mean");
      for (const auto& [mark, name] : mark_names)
        if (figure.has(mark))
          words.push_back(name);
      text.add(fmt::format("{:>19}  {}", number, title_of(field)));
      text.add(words.empty() ? "\n" : fmt::format(" ({})\n", fmt::join(words, ", ")));
    }
  }

  [[nodiscard]] std::string padded_name(std::size_t row, std::size_t width) const {
    return fmt::format("{:<{}}", shortened(names_[row], width), width);
  }

  std::optional<Table> table_;
  std::vector<std::string> names_; ///< By position in the frame.
  std::vector<std::size_t> order_;
  std::size_t widest_name_ = least_name_width; ///< It never shrinks, so columns stay in place.
  std::size_t name_width_ = 0;
  std::size_t lines_since_header_ = 0;
  std::size_t tick_lines_ = 0;
  Mark explained_ = Mark::none;
  bool header_due_ = true;
  bool started_ = false;
  bool milliseconds_ = false;
};

} // namespace

std::unique_ptr<Reporter> make_table_reporter(const FormatSettings& settings,
                                              std::shared_ptr<Output> output) {
  return std::make_unique<TableReporter>(settings, std::move(output));
}

} // namespace ergon
