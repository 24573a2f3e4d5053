#include <ergon/reporters/csv_text.hpp>
#include <ergon/reporters/json_text.hpp>
#include <ergon/reporters/text_reporter.hpp>

#include <fmt/format.h>

namespace ergon {

namespace {

class CsvReporter : public TextReporter {
public:
  using TextReporter::TextReporter;

private:
  void fields_changed() override {
    flags_.set_fields(layout().fields());
    header_ = "type,time_ns,interval_ns,kind,target";
    for (const auto& field : layout().fields())
      header_ += ',' + csv_cell(field.path());
    header_ += ",backend,formula,guest,labels,flags,ticks,stats\n";
  }

  void rows_changed(const Frame& frame) override {
    const auto origin = fmt::format(",{},{},{},", csv_cell(about().backend),
                                    csv_cell(about().formula), about().guest);
    texts_.resize(frame.rows().size());
    for (const auto position : layout().rows()) {
      const auto& row = frame.rows()[position];
      texts_[position] = {fmt::format(",{},{}", to_string(row.kind), csv_cell(row.name)),
                          origin + csv_cell(json_labels(row)) + ','};
    }
  }

  void add_frame(TextBuffer& text, const Frame& frame, const Summary* summary) override {
    text.add(std::exchange(header_, {}));
    const auto opening = fmt::format("{},{},{}", summary ? "summary" : "tick", frame.tick.time_ns,
                                     frame.tick.interval_ns);
    const auto closing =
        summary ? fmt::format(",{},{}\n", summary->ticks, csv_cell(json_stats(summary->anomalies)))
                : ",,\n";
    for (const auto row : layout().rows()) {
      text.add(opening);
      text.add(texts_[row].before_fields);
      const auto flags = add_fields(text, row);
      text.add(texts_[row].after_fields);
      if (flags != Mark::none) {
        flag_text_.clear();
        flags_.add(flag_text_, layout(), row);
        text.add(csv_cell(flag_text_.view()));
      }
      text.add(closing);
    }
  }

  Mark add_fields(TextBuffer& text, std::size_t row) const {
    auto flags = Mark::none;
    for (const auto& field : layout().fields()) {
      const auto figure = layout().figure(field, row);
      text.add(',');
      if (!figure.known())
        continue;
      if (field.shown == Shown::power_source)
        text.add(figure.power_source());
      else
        add_figure(text, field.shown, figure.value);
      flags |= Layout::flags(field, figure);
    }
    return flags;
  }

  struct RowTexts {
    std::string before_fields;
    std::string after_fields;
  };

  std::string header_;          ///< Empty once it is written.
  std::vector<RowTexts> texts_; ///< By position in the frame.
  JsonFlags flags_;
  TextBuffer flag_text_;
};

} // namespace

std::unique_ptr<Reporter> make_csv_reporter(const FormatSettings& settings,
                                            std::shared_ptr<Output> output) {
  return std::make_unique<CsvReporter>(settings, std::move(output));
}

} // namespace ergon
