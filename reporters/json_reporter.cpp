#include <ergon/reporters/json_text.hpp>
#include <ergon/reporters/text_reporter.hpp>

#include <algorithm>
#include <fmt/format.h>

namespace ergon {

namespace {

class JsonReporter : public TextReporter {
public:
  using TextReporter::TextReporter;

private:
  void fields_changed() override {
    flags_.set_fields(layout().fields());
    before_field_.clear();
    JsonPath open;
    std::vector<JsonPath> missing{{"counters"}, {"values"}};
    for (const auto& field : layout().fields()) {
      auto objects = objects_around(field);
      before_field_.push_back(json_between(open, objects) + json_string(field.name) + ':');
      std::erase(missing, objects);
      open = std::move(objects);
    }
    after_fields_.assign(open.size(), '}');
    for (const auto& object : missing)
      after_fields_ += fmt::format(",\"{}\":{{}}", object.front());
    after_fields_ +=
        fmt::format(",\"backend\":{},\"formula\":{}{}", json_string(about().backend),
                    json_string(about().formula), about().guest ? ",\"guest\":true" : "");
  }

  void rows_changed(const Frame& frame) override {
    names_.resize(frame.rows().size());
    for (const auto position : layout().rows()) {
      const auto& row = frame.rows()[position];
      auto& name = names_[position];
      name.assign(R"(,"kind":")").append(to_string(row.kind));
      name.append(R"(","target":)").append(json_string(row.name));
      if (!row.labels.empty())
        name.append(R"(,"labels":)").append(json_labels(row));
    }
  }

  void add_frame(TextBuffer& text, const Frame& frame, const Summary* summary) override {
    opening_.clear();
    opening_.add(summary ? R"({"type":"summary","time_ns":)" : R"({"type":"tick","time_ns":)");
    opening_.add_integer(frame.tick.time_ns);
    opening_.add(",\"interval_ns\":");
    opening_.add_integer(frame.tick.interval_ns);
    const auto totals = summary ? fmt::format(",\"ticks\":{},\"stats\":{}", summary->ticks,
                                              json_stats(summary->anomalies))
                                : std::string{};
    for (const auto row : layout().rows()) {
      text.add(opening_.view());
      text.add(names_[row]);
      add_fields(text, row);
      if (summary)
        text.add(totals);
      text.add("}\n");
    }
  }

  void add_fields(TextBuffer& text, std::size_t row) const {
    auto flags = Mark::none;
    const auto* before = before_field_.data();
    for (const auto& field : layout().fields()) {
      const auto& key = *before++;
      if (!field.is_on(row))
        continue;
      const auto figure = layout().figure(field, row);
      text.add(key);
      add_json_value(text, field.shown, figure);
      flags |= Layout::flags(field, figure);
    }
    text.add(after_fields_);
    if (flags != Mark::none) {
      text.add(",\"flags\":");
      flags_.add(text, layout(), row);
    }
  }

  TextBuffer opening_;
  std::vector<std::string> names_; ///< By position in the frame.
  std::vector<std::string> before_field_;
  std::string after_fields_;
  JsonFlags flags_;
};

} // namespace

std::unique_ptr<Reporter> make_json_reporter(const FormatSettings& settings,
                                             std::shared_ptr<Output> output) {
  return std::make_unique<JsonReporter>(settings, std::move(output));
}

} // namespace ergon
