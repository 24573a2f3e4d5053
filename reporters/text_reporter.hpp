#pragma once

#include <ergon/reporters/formats.hpp>
#include <ergon/reporters/layout.hpp>
#include <ergon/reporters/text_buffer.hpp>

namespace ergon {

/// A format that shows a Layout. It makes the text of a whole tick, then writes that at once.
class TextReporter : public Reporter {
public:
  TextReporter(const FormatSettings& settings, std::shared_ptr<Output> output)
      : output_{std::move(output)}, ticks_{settings.ticks} {}

  void start(const About& about) final { about_ = about; }

  void report(const Frame& frame) final {
    if (ticks_)
      write(frame, nullptr);
  }

  void finish(const Summary& summary) final {
    write(summary.totals, &summary);
    output_->flush();
  }

protected:
  /// Called before `add_frame` when the layout has new fields, and when it has new rows.
  virtual void fields_changed() = 0;
  virtual void rows_changed(const Frame& frame) = 0;

  /// Adds a tick to `text`, or the totals if there is a summary.
  virtual void add_frame(TextBuffer& text, const Frame& frame, const Summary* summary) = 0;

  [[nodiscard]] const About& about() const { return about_; }
  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] const Output& output() const { return *output_; }

private:
  void write(const Frame& frame, const Summary* summary) {
    const auto changes = layout_.update(frame, about_.shows_machine);
    if (changes.fields)
      fields_changed();
    if (changes.rows)
      rows_changed(frame);
    text_.clear();
    add_frame(text_, frame, summary);
    output_->write(text_.view());
  }

  std::shared_ptr<Output> output_;
  bool ticks_;
  About about_;
  Layout layout_;
  TextBuffer text_;
};

std::unique_ptr<Reporter> make_table_reporter(const FormatSettings&, std::shared_ptr<Output>);
std::unique_ptr<Reporter> make_csv_reporter(const FormatSettings&, std::shared_ptr<Output>);
std::unique_ptr<Reporter> make_json_reporter(const FormatSettings&, std::shared_ptr<Output>);
std::unique_ptr<Reporter> make_hwpc_reporter(const FormatSettings&, std::shared_ptr<Output>);

} // namespace ergon
