#include <ergon/formulas/power/metered.hpp>

#include <ergon/tests/support/property.hpp>

#include "simulation.hpp"

namespace ergon::test {

namespace {

struct SplitErrors {
  double learned = 0;
  double by_time = 0;
};

/// The split by CPU time is given the true idle power, which the learned one has to find.
SplitErrors split_errors(unsigned seed, double seconds, int ticks, bool dram) {
  Simulation machine{seed};
  Rig rig{{}, small_machine({"package", "dram"}, true)};
  const auto* field = dram ? "dram_joules" : "joules";
  const double idle = (dram ? Simulation::dram_idle_watts : Simulation::idle_watts) * seconds;
  SplitErrors errors;
  for (int tick = 0; tick < ticks; ++tick) {
    const auto step = machine.next(seconds);
    const auto frame = rig(step.frame);
    const auto [a, b, other] = step.cpu_seconds;
    const auto truth = dram ? step.dram_joules : step.joules;
    const double per_second = (frame.figure(machine_row, field).value - idle) / (a + b + other);
    errors.learned += std::abs(frame.figure(row_a, field).value - truth.a) +
                      std::abs(frame.figure(row_b, field).value - truth.b);
    errors.by_time += std::abs(a * per_second - truth.a) + std::abs(b * per_second - truth.b);
  }
  return errors;
}

/// A machine without counters that draws 30 W, and 8 W more for each busy thread.
Ticked plain_tick(Amounts busy, double seconds = 1) {
  return Ticked{seconds}
      .cpu({busy.a * seconds, busy.b * seconds, busy.other * seconds})
      .reading("package_joules", (30 + 8 * (busy.a + busy.b + busy.other)) * seconds);
}

void train(Rig& rig) {
  for (int tick = 0; tick < 200; ++tick)
    rig(plain_tick({static_cast<double>(tick % 5), 0, 0.01}));
}

double model_watts(const Ticked& frame) {
  return frame.figure(machine_row, "model_watts").value;
}

doctest::Approx about(double value) {
  return doctest::Approx(value).epsilon(0.02);
}

} // namespace

TEST_CASE("where the targets are all that ran, no rounding is left over for other") {
  Rig rig{{}, small_machine({"package"})};
  for (int tick = 1; tick < 50; ++tick)
    REQUIRE(rig(plain_tick({tick / 37.0, 0.3, 0})).figure(other_row).value == 0);
}

TEST_CASE("share gives out the reading above idle by CPU time") {
  Rig rig{{.model = sample_model("share")}, small_machine({"package"})};
  const auto frame = rig(Ticked{2}.cpu({2, 1, 1}).reading("package_joules", 100));
  frame.check({100, 45, 15, 40, 30, 15});
  CHECK(frame.figure(machine_row).power_source() == "measured");
  CHECK(frame.figure(row_a).power_source() == "attributed");
  CHECK(frame.figure(idle_row).power_source() == "attributed");
  CHECK(frame.find(Section::field, "model_watts").empty());
  rig(Ticked{}.cpu({1}).reading("package_joules", 15)).check({15, 0, 0, 15, 0, 0});
  rig(Ticked{}.cpu({}).reading("package_joules", 25)).check({25, 0, 5, 20, 0, 0});
  rig(Ticked{}.reading("package_joules", 25)).check({25, NAN, NAN, 20, NAN, NAN});
  rig(Ticked{}.count("cycles", {3, 1}).reading("package_joules", 24)).check({24, 4, 0, 20, 3, 1});
}

TEST_CASE("with only a wall meter, share takes the file's idle power as the wall's") {
  Rig rig{{.model = Model{.formula = "share", .range = {90}}}, small_machine({"wall"})};
  const auto frame = rig(Ticked{}.cpu({2, 1}).reading("wall_joules", 120));
  frame.check({120, 30, 0, 90, 20, 10}, "wall_joules");
  frame.check({40, 30, 0, 10, 20, 10});
}

TEST_CASE("a reading that dips below the learned idle power still charges the work") {
  Rig rig{{}, small_machine({"package"})};
  train(rig);
  // The model expects 8 W of 38 W, and the work keeps half of that fraction.
  CHECK(rig(plain_tick({1}).reading("package_joules", 28)).figure(row_a).value ==
        doctest::Approx(28.0 * 8 / 38 / 2).epsilon(0.05));
}

TEST_CASE("a cost that the first work wakes is not taken for idle power") {
  Rig rig{{}, small_machine({"package"})};
  const auto tick = [](double busy) {
    return Ticked{}.cpu({busy}).reading("package_joules", 30 + 20 * std::sqrt(busy) + 2 * busy);
  };
  for (int i = 0; i < 400; ++i)
    rig(tick(std::pow(2, i % 8 - 3)));
  CHECK(rig(tick(4)).figure(idle_row).value == about(30));
}

TEST_CASE("a first tick of 10 ms is split as one of a second would be") {
  const auto idle_watts = [](double seconds) {
    Rig rig{{}, small_machine({"package"})};
    return rig(plain_tick({1}, seconds)).figure(idle_row).value / seconds;
  };
  CHECK(idle_watts(0.01) == doctest::Approx(idle_watts(1)));
  CHECK(idle_watts(0.01) > 20);
}

TEST_CASE("readings without any activity leave idle power unknown") {
  Rig{{}, small_machine({"package"})}(Ticked{}.reading("package_joules", 40))
      .check({40, NAN, NAN, NAN, NAN, NAN});
}

TEST_CASE("share finds the idle power when no file gives it") {
  Rig rig{{.formula = "share"}, small_machine({"package"})};
  train(rig);
  CHECK(rig(plain_tick({3})).figure(idle_row).value == about(30));
}

TEST_CASE("with a meter, targets + other + idle equals the machine, and no part is negative") {
  check_property([] {
    const auto amount = [](double most) {
      return most * *rc::gen::resize(100, rc::gen::inRange(0, 1001)) / 1000 *
             *rc::gen::element(0.0, 1e-6, 1.0, 1.0, 1.0, 1e3);
    };
    const auto amounts = [&](double most) {
      return Amounts{amount(most), amount(most), amount(most)};
    };
    Rig rig{{.formula = *rc::gen::element("learned", "share")},
            small_machine({"package", "dram", "wall", "gpu0"}, true)};
    for (int tick = 0; tick < 12; ++tick) {
      Ticked frame{*rc::gen::element(0.001, 0.1, 1.0, 60.0)};
      frame.cpu(amounts(4)).with({Section::reading, "gpu0_use"}, amounts(1));
      if (*rc::gen::inRange(0, 5) != 1)
        frame.count("cycles", amounts(1e10)).count("instructions", amounts(1e10));
      // The machine is read at another moment than the targets, and a target's counter can fail.
      frame.series().front().figures[machine_row].value *= *rc::gen::element(0.0, 0.9, 1.0, 1.1);
      if (frame.series().size() > 2 && *rc::gen::inRange(0, 5) == 1)
        frame.series().back().figures[row_b] = {};
      const double reading = amount(200);
      for (const auto* name : {"package_joules", "dram_joules", "wall_joules", "gpu0_joules"})
        frame.reading(name, reading);
      frame = rig(frame);
      for (const auto* field : {"joules", "dram_joules", "wall_joules", "gpu0_joules"}) {
        const auto of = [&](std::size_t row) { return frame.figure(row, field).value; };
        RC_ASSERT(of(machine_row) == reading);
        RC_ASSERT(std::abs(of(targets_row) + of(other_row) + of(idle_row) - reading) <=
                  1e-12 * reading);
        for (const auto row : {targets_row, other_row, idle_row, row_a})
          RC_ASSERT(of(row) >= 0);
        RC_ASSERT(of(row_a) <= of(targets_row));
        RC_ASSERT_FALSE(of(row_b) < 0 || of(row_b) > of(targets_row));
      }
    }
  });
}

TEST_CASE("the learned split has under half the error of a split by CPU time") {
  for (const bool dram : {false, true})
    for (unsigned seed = 1; seed <= 5; ++seed) {
      CAPTURE(dram);
      CAPTURE(seed);
      const auto errors = split_errors(seed, 1, 300, dram);
      CHECK(errors.learned < errors.by_time / 2);
    }
  for (const auto& [seconds, ticks] : {std::pair{0.001, 10000}, {60.0, 300}}) {
    CAPTURE(seconds);
    const auto errors = split_errors(6, seconds, ticks, false);
    CHECK(errors.learned < errors.by_time / 2);
  }
}

TEST_CASE("targets that do not overlap add up to their union, and equal ones get the same") {
  Simulation machine{1};
  Rig rig{{}, small_machine({"package"}, true)};
  for (int tick = 0; tick < 50; ++tick) {
    const auto frame = rig(machine.next().frame);
    CHECK(frame.figure(row_a).value + frame.figure(row_b).value ==
          doctest::Approx(frame.figure(targets_row).value));
  }
  auto frame = machine.under({2, 1, 1}).frame;
  for (auto& series : frame.series())
    series.figures[row_a] = series.figures[row_b] = series.figures[targets_row];
  frame = rig(frame);
  CHECK(frame.figure(row_a).value > 0);
  CHECK(frame.figure(row_a).value == frame.figure(targets_row).value);
  CHECK(frame.figure(row_b).value == frame.figure(targets_row).value);
}

TEST_CASE("model_watts is the prediction made before the tick's reading is learnt") {
  Rig rig{{}, small_machine({"package"})};
  Rig twin{{}, small_machine({"package"})};
  CHECK(std::isnan(model_watts(rig(plain_tick({1})))));
  twin(plain_tick({1}));
  train(rig);
  train(twin);
  const double predicted = model_watts(rig(plain_tick({2.5})));
  CHECK(predicted == about(50));
  CHECK(model_watts(twin(plain_tick({2.5}).reading("package_joules", 70))) == predicted);
}

TEST_CASE("idle stays a baseline through a long load, and the model follows the load down") {
  Rig rig{{}, small_machine({"package"})};
  train(rig);
  for (int tick = 0; tick < 20000; ++tick)
    rig(plain_tick({4}));
  CHECK(rig(plain_tick({4})).figure(idle_row).value == about(30));
  CHECK(model_watts(rig(plain_tick({0}))) == about(30));
}

TEST_CASE("a machine that has never rested still has idle power, and a prediction that can fall") {
  Rig rig{{}, small_machine({"package"})};
  for (int tick = 0; tick < 100; ++tick)
    rig(plain_tick({4}));
  const double idle = rig(plain_tick({4})).figure(idle_row).value;
  CHECK(idle > 15);
  CHECK(idle < 45);
  CHECK(model_watts(rig(plain_tick({0}))) == about(idle));
}

TEST_CASE("a learned prediction is bounded by what the machine has drawn") {
  Rig rig{{}, small_machine({"package"})};
  train(rig);
  const auto before = rig.heard.times(Anomaly::predictions_clamped);
  CHECK(model_watts(rig(Ticked{}.cpu({1250}))) == doctest::Approx(1.3 * 62.08));
  CHECK(rig.heard.times(Anomaly::predictions_clamped) == before + 1);
}

TEST_CASE("one wild reading is reported as read, and not learnt") {
  Rig rig{{}, small_machine({"package"})};
  for (const double wild : {10000.0, 0.0, 0.5}) {
    train(rig);
    CHECK(rig(plain_tick({1}).reading("package_joules", wild)).figure(machine_row).value == wild);
    const auto frame = rig(plain_tick({1}));
    CHECK(model_watts(frame) == about(38));
    CHECK(frame.figure(idle_row).value == about(30));
  }
}

TEST_CASE("short bursts far above a quiet machine's power are learnt") {
  Rig rig{{}, small_machine({"package"})};
  const auto tick = [](double busy) {
    return Ticked{}.cpu({busy}).reading("package_joules", 2 + 10 * busy);
  };
  for (int i = 1; i <= 200; ++i)
    rig(tick(i % 10 == 0 ? 4 : 0.01));
  CHECK(model_watts(rig(tick(4))) == about(42));
}

TEST_CASE("ticks of any length, as when they merge, teach the same model") {
  Rig rig{{}, small_machine({"package"})};
  for (int round = 0; round < 20; ++round)
    for (const double seconds : {0.001, 0.1, 1.0, 7.0, 60.0})
      for (int busy = 0; busy <= 4; ++busy)
        rig(plain_tick({static_cast<double>(busy)}, seconds));
  const auto frame = rig(plain_tick({2}, 0.001));
  CHECK(model_watts(frame) == about(46));
  CHECK(frame.figure(row_a).value * 1000 == doctest::Approx(16).epsilon(0.05));
}

TEST_CASE("a tick without a reading is a labelled estimate") {
  Rig rig{{}, small_machine({"package"})};
  const auto unread = Ticked{}.cpu({2}).reading("package_joules", NAN);
  const auto first = rig(unread);
  first.check({30, 20, 0, 10, 20, 0});
  CHECK(first.figure(machine_row).power_source() == "estimated");
  CHECK(rig.heard.said("10 W idle and 50 W"));

  train(rig);
  const auto later = rig(unread);
  CHECK(later.figure(machine_row).value == about(46));
  CHECK(later.figure(row_a).value == about(16));
  for (const auto row : {machine_row, idle_row, row_a})
    CHECK(later.figure(row).power_source() == "estimated");
}

TEST_CASE("when the machine's counters stop, the model goes on with CPU time") {
  Simulation machine{1};
  Rig rig{{}, small_machine({"package"}, true)};
  for (int tick = 0; tick < 30; ++tick)
    rig(machine.next().frame);
  const auto first = rig(plain_tick({3, 1}));
  CHECK(std::isnan(model_watts(first)));
  CHECK(first.figure(row_a).value == doctest::Approx(3 * first.figure(row_b).value));
  train(rig);
  CHECK(model_watts(rig(plain_tick({2}))) == about(46));
}

TEST_CASE("a learned model file estimates without a meter") {
  Rig rig{{.model = sample_model("learned")}, small_machine({}, true)};
  CHECK(rig.formula->needs().events ==
        std::vector<std::string>{"cycles", "instructions", "cache-misses"});
  // Four CPUs' worth of cycles at twice the reference frequency: 3 nJ a cycle, and 6 W to wake.
  const auto tick = [](double other) {
    auto frame = Ticked{}.cpu({1.5, 0.5, other}).count("cycles", {7.5e9, 2.5e9, other});
    return frame.count("instructions", {1e10, 0, other}).count("cache-misses", {0, 1e8, other});
  };
  const auto frame = rig(tick(0));
  frame.check({61, 41, 0, 20, 29, 12});
  frame.check({5, 1, 0, 4, 0, 1}, "dram_joules");
  CHECK(frame.figure(row_a).power_source() == "estimated");
  rig(tick(NAN)).check({NAN, 41, NAN, 20, 29, 12});
  rig(Ticked{}.cpu({1})).check({20, 10, 0, 10, 10, 0});
  CHECK(rig.heard.said("fall back to the formula estimate"));
}

TEST_CASE("a model file with a meter splits the reading, and learns on unless it is frozen") {
  const Model model{.learned = {{"package", {{20, 0, 5}, Signals{1}, 100}}}};
  Rig frozen{{.model = model, .frozen = true}, small_machine({"package"})};
  Rig learning{{.model = model}, small_machine({"package"})};
  CHECK(model_watts(learning(plain_tick({2}))) == 30);
  train(frozen);
  train(learning);
  const auto frame = frozen(plain_tick({1, 1}));
  frame.check({46, 26, 0, 20, 13, 13});
  CHECK(model_watts(frame) == 30);
  CHECK(model_watts(learning(plain_tick({2}))) == about(46));
}

} // namespace ergon::test
