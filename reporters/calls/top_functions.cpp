#include <ergon/reporters/calls/top_functions.hpp>

#include <ergon/formulas/calls/live_calls.hpp>
#include <ergon/reporters/calls/profile_formats.hpp>

namespace ergon {

namespace {

class TopFunctions : public Reporter {
public:
  TopFunctions(const FormatSettings& settings, std::size_t top, std::shared_ptr<Output> output)
      : format_{settings.format}, top_{top}, output_{std::move(output)},
        figures_{format_ == "csv" ? nullptr : make_reporter(settings, output_)} {}

  void start(const About& about) override {
    if (figures_) {
      figures_->start(about);
      return;
    }
    const Profile none;
    output_->write(csv_header(profile_fields({none, nullptr, {}}, {})));
  }

  void report(const Frame& frame) override {
    latest_.clear();
    latest_.add(frame);
    all_.add(frame);
    if (figures_)
      figures_->report(frame);
    write(latest_, frame.tick, false);
  }

  void finish(const Summary& summary) override {
    if (figures_)
      figures_->finish(summary);
    write(all_, summary.totals.tick, true);
    output_->flush();
  }

private:
  void write(const LiveCalls& calls, const Tick& tick, bool summary) const {
    const Profile profile{calls.tree(), "", tick.time_ns, tick.interval_ns};
    if (profile.tree.total().samples == 0)
      return;
    const ProfileReport report{profile, nullptr,
                               list_profile(profile.tree, nullptr, {.top = top_})};
    if (format_ == "table" && summary) {
      output_->write("\n");
      write_profile_table(report, *output_);
    } else {
      output_->write(format_ == "table" ? indented_table(report) : records(report, summary));
    }
  }

  static std::string indented_table(const ProfileReport& report) {
    std::string text;
    for (const auto& line : profile_table_lines(report))
      text += "  " + line + '\n';
    return text + '\n';
  }

  [[nodiscard]] std::string records(const ProfileReport& report, bool summary) const {
    std::string text;
    for (const auto& line : report.listing.lines) {
      auto fields = profile_fields(report, line);
      fields.front() = text_field("type", summary ? "function_summary" : "function");
      text += format_ == "csv" ? csv_line(fields) : json_line(fields);
    }
    return text;
  }

  std::string format_;
  std::size_t top_;
  std::shared_ptr<Output> output_;
  std::unique_ptr<Reporter> figures_; ///< None for CSV.
  LiveCalls latest_;
  LiveCalls all_;
};

} // namespace

std::unique_ptr<Reporter> make_top_functions(const FormatSettings& settings, std::size_t top,
                                             std::shared_ptr<Output> output) {
  return std::make_unique<TopFunctions>(settings, top, std::move(output));
}

} // namespace ergon
