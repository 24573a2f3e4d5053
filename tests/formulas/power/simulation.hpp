#pragma once

#include "rig.hpp"

#include <random>

namespace ergon::test {

/// A machine whose true power per target is known. Target a computes, b waits for memory, and
/// frequency changes every few ticks. Voltage is not proportional to frequency, so the truth is not
/// among the learned model's own terms.
class Simulation {
public:
  static constexpr double idle_watts = 25;
  static constexpr double dram_idle_watts = 4;

  struct Step {
    Ticked frame;
    Amounts joules;
    Amounts dram_joules;
    Amounts cpu_seconds;
  };

  explicit Simulation(unsigned seed) : random_{seed} {}

  /// A tick with loads that hold for about five ticks.
  Step next(double seconds = 1) {
    if (ticks_++ == 0 || between(0, 1) < 0.2)
      busy_ = {std::max(between(-1, 4), 0.0), std::max(between(-1, 4), 0.0), between(0.02, 0.3)};
    if (between(0, 1) < 0.15)
      hz_ = between(1.2e9, 3.6e9);
    return under(busy_, seconds);
  }

  Step under(Amounts busy_threads, double seconds = 1) {
    const auto time = scaled(busy_threads, {seconds, seconds, seconds});
    const auto cycles = scaled(time, {hz_, hz_, hz_});
    const auto instructions = scaled(cycles, {between(2.7, 3.1), between(0.3, 0.4), 1});
    const auto misses = scaled(cycles, {1e-5, between(0.009, 0.011), 1e-3});
    const double volts = 0.55 + 0.18 * hz_ / 1e9;
    const auto truth = [&](double Amounts::* of) {
      return volts * volts * (0.6e-9 * cycles.*of + 0.9e-9 * instructions.*of) + 15e-9 * misses.*of;
    };
    Step step{Ticked{seconds},
              {truth(&Amounts::a), truth(&Amounts::b), truth(&Amounts::other)},
              scaled(misses, {40e-9, 40e-9, 40e-9}),
              time};
    step.frame.cpu(time).count("cycles", cycles).count("instructions", instructions);
    step.frame.count("cache-misses", misses);
    step.frame.reading("package_joules", read(step.joules, idle_watts * seconds));
    step.frame.reading("dram_joules", read(step.dram_joules, dram_idle_watts * seconds));
    return step;
  }

private:
  static Amounts scaled(Amounts amounts, Amounts by) {
    return {amounts.a * by.a, amounts.b * by.b, amounts.other * by.other};
  }

  double between(double least, double most) {
    return std::lerp(least, most, static_cast<double>(random_()) / std::mt19937::max());
  }

  double read(Amounts active, double idle) {
    return (idle + active.a + active.b + active.other) * between(0.97, 1.03);
  }

  std::mt19937 random_;
  Amounts busy_;
  double hz_ = 2.4e9;
  int ticks_ = 0;
};

} // namespace ergon::test
