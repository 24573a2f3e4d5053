// A formula, a sensor and a format in one plugin:
//
//     ergon monitor firefox --plugin ./libexample_plugin.so --formula paging --format brief

#include <ergon/formulas/custom/plugin.hpp>

#include <cstdlib>

namespace {

using namespace ergon;

/// A power model: 12 W for each busy thread, and 2 microjoules for each page fault.
CustomFormula paging() {
  return row_formula(
      {.name = "paging", .events = {"page-faults"}, .outputs = {{"paging_joules", "J"}}},
      [](const RowView& row) { return 12 * row["cpu_seconds"] + 2e-6 * row["page-faults"]; });
}

/// Gives every row the machine's load average.
class LoadSensor : public Sensor {
public:
  void start(MonitorId /*monitor*/, const Selection& /*selection*/, Diagnostics& /*log*/) override {
  }
  void stop(MonitorId /*monitor*/) override {}

  void read(const Tick& /*tick*/, Diagnostics& /*log*/) override {
    if (getloadavg(&load_, 1) != 1)
      throw Error{"there is no load average"};
  }

  void fill(MonitorId /*monitor*/, Frame& frame, Diagnostics& /*log*/) override {
    std::ranges::fill(frame.add(column_), Figure{load_});
  }

private:
  ColumnPtr column_ = make_column({Section::value, "load"});
  double load_ = 0;
};

/// Writes one line at the end.
class BriefFormat : public Reporter {
public:
  explicit BriefFormat(CustomFormat::Write write) : write_{std::move(write)} {}

  void report(const Frame& /*frame*/) override {}

  void finish(const Summary& summary) override {
    write_(std::to_string(RowView{summary.totals, targets_row}["joules"]) + " J\n");
  }

private:
  CustomFormat::Write write_;
};

} // namespace

ERGON_PLUGIN(extensions) {
  extensions.formulas.push_back(paging());
  extensions.sensors.push_back(
      {"load", {{"load", "", Total::mean}}, [] { return std::make_unique<LoadSensor>(); }});
  extensions.formats.push_back({"brief", [](CustomFormat::Write write) {
                                  return std::make_unique<BriefFormat>(std::move(write));
                                }});
}
