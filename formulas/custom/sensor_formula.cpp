#include <ergon/formulas/custom/sensor_formula.hpp>

#include <ergon/bus/error.hpp>

namespace ergon {

namespace {

class SensorFormula : public Formula {
public:
  SensorFormula(std::unique_ptr<Sensor> sensor, Host host)
      : sensor_{std::move(sensor)}, host_{std::move(host)} {
    if (!sensor_)
      throw Error{"no sensor was made"};
  }

  ~SensorFormula() override {
    try {
      if (diagnostics_ != nullptr)
        sensor_->stop(host_.monitor);
    } catch (...) {
      diagnostics_->count(Anomaly::readings_lost, 1);
    }
  }

  void start(Diagnostics& diagnostics) override {
    sensor_->start(host_.monitor, host_.selection, diagnostics);
    diagnostics_ = &diagnostics;
    Frame baseline;
    baseline.tick.phase = Phase::baseline;
    apply(baseline, diagnostics);
  }

  void apply(Frame& frame, Diagnostics& diagnostics) override {
    sensor_->read(frame.tick, diagnostics);
    sensor_->fill(host_.monitor, frame, diagnostics);
  }

private:
  std::unique_ptr<Sensor> sensor_;
  Host host_;
  Diagnostics* diagnostics_ = nullptr; ///< Set once the sensor has started.
};

} // namespace

CustomFormula as_formula(const CustomSensor& sensor) {
  return {{.name = sensor.name, .outputs = sensor.outputs}, [make = sensor.make](const Host& host) {
            return std::make_unique<SensorFormula>(make(), host);
          }};
}

} // namespace ergon
