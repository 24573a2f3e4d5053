#pragma once

#include <ergon/formulas/learning/sample.hpp>
#include <ergon/formulas/power/model.hpp>

namespace ergon {

/// How well one device's model predicts samples that were left out of its fit.
struct HeldOutError {
  std::string device;
  std::size_t samples = 0;
  double mean_watts = 0; ///< Of the readings.
  double mean_error_watts = 0;
  double worst_error_watts = 0;
  double constant_error_watts = 0; ///< The mean error of assuming that power never changes.
};

struct Calibration {
  Model model;                      ///< Fitted to all samples.
  std::vector<HeldOutError> errors; ///< One for each device in the model, the main one first.
};

/// Fits a `learned` model to frames that hold a meter's readings and the machine's activity.
class Calibrator {
public:
  /// What the sensors must put in the frames of a live calibration.
  [[nodiscard]] static Needs needs(bool hardware_counters);

  /// Past 16,384 samples it keeps an evenly spaced choice of them.
  void add(const Frame& frame);

  /// Throws an Error if no meter was read, or there is too little data or variation.
  [[nodiscard]] Calibration fit() const;

private:
  struct Device {
    SamplePool pool;
    std::vector<PowerSample> samples;
    std::uint64_t seen = 0;
    std::uint64_t stride = 1;

    void keep(const PowerSample& sample);
  };

  Activity activity_;
  std::array<Device, learnable_devices.size()> devices_;
};

} // namespace ergon
