#pragma once

#include <ergon/bus/sensor.hpp>
#include <ergon/sensors/counting/backend.hpp>

namespace ergon {

/// Gives each monitor its rows, with their CPU time and counters.
class CounterSensor : public Sensor {
public:
  /// `backend` is one of `backend_names()`. "auto" takes the best that is permitted; any other
  /// throws an Error with the remedy if it is not.
  CounterSensor(CountingSetup setup, std::string_view backend);

  [[nodiscard]] static std::vector<std::string> backend_names();
  [[nodiscard]] const Backend& backend() const { return *backend_; }

  void start(MonitorId monitor, const Selection& selection, Diagnostics& diagnostics) override;
  void read(const Tick& tick, Diagnostics& diagnostics) override;
  void fill(MonitorId monitor, Frame& frame, Diagnostics& diagnostics) override;
  void stop(MonitorId monitor) override;
  [[nodiscard]] int descriptor() const override { return backend_->descriptor(); }
  void poll(Diagnostics& diagnostics) override { backend_->read(Phase::regular, diagnostics); }

private:
  struct Output {
    ColumnPtr column;
    bool covered = false;
    Mark marks = Mark::none;
  };

  void make_outputs();
  void tell_of_gaps(Diagnostics& diagnostics) const;
  void tell_of_empty_targets(const Watch& watch, Diagnostics& diagnostics);
  void fill_cell(const Watch& watch, std::size_t cell, std::span<Figure> figures) const;

  CountingSetup setup_;
  CellLayout layout_;
  Roster roster_;
  std::unique_ptr<Backend> backend_;
  std::vector<Output> outputs_; ///< One for each cell.
  ColumnPtr processes_;
  bool half_blind_ = false;
  bool needs_survey_ = false;
};

} // namespace ergon
