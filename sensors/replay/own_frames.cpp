#include <ergon/sensors/replay/row_sums.hpp>
#include <ergon/sensors/replay/tick_window.hpp>

namespace ergon::replay {

namespace {

class OwnFrames : public FrameMaker {
public:
  explicit OwnFrames(const Intake& intake) : intake_{intake} {}

  void fill(const TickWindow& window, Frame& frame, Diagnostics& diagnostics) override {
    const auto& tick = window.ticks().front();
    frame.tick.interval_ns = tick.interval_ns;
    check_frame_size(frame.rows().size(), intake_.columns.columns().size());
    for (const auto& column : intake_.columns.columns())
      frame.add(column);
    const auto series = frame.series();
    filled_.assign(frame.rows().size(), false);
    for (const auto& entry : tick.entries) {
      const auto row = entry.subject->position;
      if (filled_[row]) {
        count_repeat(diagnostics);
        continue;
      }
      filled_[row] = true;
      for (const auto& value : tick.values_of(entry))
        series[value.column].figures[row] = value.figure;
    }
    if (had_machine_ && !filled_[machine_row])
      diagnostics.count(Anomaly::input_ticks_incomplete, 1);
    had_machine_ = had_machine_ || filled_[machine_row];

    targets_.set_rows(frame.shared_rows());
    for (auto& [column, figures] : series) {
      if (column->section == Section::reading)
        continue;
      // Targets may overlap, and then only the machine's and the other row tell their union.
      const auto without_other = remainder_of(figures[machine_row], figures[other_row]);
      figures[targets_row] = without_other.known() ? without_other : targets_.of(figures);
    }
  }

private:
  const Intake& intake_;
  TargetSum targets_;
  std::vector<bool> filled_;
  bool had_machine_ = false;
};

} // namespace

std::unique_ptr<FrameMaker> make_own_frames(const Intake& intake) {
  return std::make_unique<OwnFrames>(intake);
}

} // namespace ergon::replay
