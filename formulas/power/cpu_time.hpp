#pragma once

#include <ergon/formulas/power/estimator.hpp>

namespace ergon {

/// The formulas `estimate` and `tdp`: every second of CPU time costs the same. They have no upper
/// bound, since CPU time that the kernel books a tick late must still be paid for.
class CpuTimeFormula : public Estimator {
public:
  /// `watts_per_thread` is NaN where nothing is known of the machine.
  CpuTimeFormula(double watts_per_thread, std::optional<double> idle_watts)
      : Estimator{package_device, {idle_watts}}, watts_per_thread_{watts_per_thread} {}

private:
  void add_activity(const Frame& frame, std::span<Figure> rows,
                    Diagnostics& /*diagnostics*/) override {
    add_scaled(rows, frame.find(Section::field, columns::cpu_seconds), watts_per_thread_);
  }

  double watts_per_thread_;
};

} // namespace ergon
