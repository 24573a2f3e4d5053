#include <ergon/formulas/power/calibrator.hpp>

#include <ergon/bus/error.hpp>

#include "simulation.hpp"

namespace ergon::test {

namespace {

Calibration calibrate(int ticks, const std::function<Frame(int)>& frame_at) {
  Calibrator calibrator;
  for (int tick = 0; tick < ticks; ++tick)
    calibrator.add(frame_at(tick));
  return calibrator.fit();
}

} // namespace

TEST_CASE("a calibrated model, saved and read, estimates a machine that has no meter") {
  Simulation machine{1};
  const auto [model, errors] = calibrate(400, [&](int) { return machine.next().frame; });
  REQUIRE(errors.size() == 2);
  CHECK(errors[0].device == "package");
  CHECK(errors[1].device == "dram");
  CHECK(errors[0].samples == 400);
  CHECK(errors[0].mean_error_watts < 0.025 * errors[0].mean_watts);
  CHECK(errors[0].constant_error_watts > 5 * errors[0].mean_error_watts);

  const auto saved = parse_model(to_text(model), "saved");
  CHECK(saved == model);
  Rig rig{{.model = saved}, small_machine({}, true)};
  auto step = machine.under({3, 3, 0.1});
  const auto frame = rig(step.frame.reading("package_joules", NAN));
  CHECK(frame.figure(row_a).value == doctest::Approx(step.joules.a).epsilon(0.05));
  CHECK(frame.figure(row_b).value == doctest::Approx(step.joules.b).epsilon(0.1));
  CHECK(frame.figure(idle_row).value == doctest::Approx(Simulation::idle_watts).epsilon(0.05));
  CHECK(frame.figure(row_a).power_source() == "estimated");
}

TEST_CASE("a model fitted to Intel's event names asks for the generic ones") {
  const auto calibration = calibrate(100, [](int tick) {
    return Ticked{}
        .count("CPU_CLK_UNHALTED:THREAD_P", {1e9 * (tick % 10)})
        .reading("package_joules", 40 + 3 * (tick % 10));
  });
  Rig rig{{.model = calibration.model}, small_machine({}, true)};
  CHECK(rig.formula->needs().events == std::vector<std::string>{"cycles"});
  CHECK(rig(Ticked{}.cpu({1}).count("cycles", {5e9})).figure(machine_row).value ==
        doctest::Approx(55).epsilon(0.01));
}

TEST_CASE("the error is that of whole stretches left out") {
  // The last tenth draws 20 W more than the rest can explain.
  const auto error = calibrate(1000, [](int tick) {
                       return Ticked{}
                           .cpu({1.0 * (tick % 5)})
                           .reading("wall_joules", 50 + 10 * (tick % 5) + (tick >= 900 ? 20 : 0));
                     }).errors.at(0);
  CHECK(error.device == "wall");
  CHECK(error.mean_watts == doctest::Approx(72));
  CHECK(error.worst_error_watts == doctest::Approx(20).epsilon(0.01));
  CHECK(error.mean_error_watts == doctest::Approx(0.1 * 20 + 0.9 * 20 / 9).epsilon(0.02));
}

TEST_CASE("a long recording is thinned evenly") {
  const auto error = calibrate(40000, [](int tick) {
                       const double busy = tick < 20000 ? 0 : 2;
                       return Ticked{}.cpu({busy}).reading("package_joules", 10 + 5 * busy);
                     }).errors.at(0);
  CHECK(error.samples == 10000);
  CHECK(error.mean_watts == doctest::Approx(15));
}

TEST_CASE("calibration says what its data lack") {
  const auto refuses = [](int ticks, double busy_step, double joules, double joules_step,
                          const char* cause) {
    const auto frame_at = [=](int tick) {
      return Ticked{}
          .cpu({1 + busy_step * (tick % 3)})
          .reading("package_joules", joules + joules_step * (tick % 3));
    };
    CHECK_THROWS_WITH_AS(calibrate(ticks, frame_at), doctest::Contains(cause), Error);
  };
  refuses(100, 1, NAN, 0, "without a meter's readings");
  refuses(19, 1, 30, 5, "19 usable samples, and a fit needs 20");
  refuses(100, 0.01, 30, 5, "the load hardly varies");
  refuses(100, 1, 30, 0, "reading hardly varies");
  refuses(100, NAN, 30, 5, "without the machine's CPU time or cycles");
}

} // namespace ergon::test
