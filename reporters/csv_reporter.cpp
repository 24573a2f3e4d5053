#include <ergon/bus/spelling.hpp>
#include <ergon/bus/text.hpp>
#include <ergon/reporters/json_text.hpp>
#include <ergon/reporters/text_reporter.hpp>

#include <fmt/format.h>

namespace ergon {

namespace {

/// Returns a text as one cell. Line ends stay. Other bytes that are not text become `\xNN`.
std::string csv_cell(std::string_view text) {
  std::string cell = needs_csv_guard(text) ? "'" : "";
  constexpr std::string_view kept = "\"\n\r\t";
  for (auto rest = text; !rest.empty();) {
    const auto plain = std::min(rest.find_first_of(kept), rest.size());
    cell += printable(rest.substr(0, plain));
    if (plain < rest.size())
      cell.append(rest[plain] == '"' ? 2 : 1, rest[plain]);
    rest.remove_prefix(std::min(plain + 1, rest.size()));
  }
  // Some spreadsheets split at semicolons and tabs too, and readers trim what is not quoted.
  const bool quoted =
      text.find_first_of(",;\"\n\r\t") != std::string_view::npos || trim(text) != text;
  return quoted ? '"' + cell + '"' : cell;
}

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
