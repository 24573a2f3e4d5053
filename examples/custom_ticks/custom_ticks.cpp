// Ends an interval after each phase of an experiment, and gets the phase's name back with its cost.

#include <ergon/ergon.hpp>

#include <iostream>
#include <numeric>
#include <unistd.h>

int main() {
  using namespace ergon;
  Meter meter;
  auto monitor = meter.monitor({.targets = {Target::process(getpid())}, .period = {}});
  monitor.on_frame([](const Frame& frame) {
    if (const auto* phase = std::any_cast<std::string>(&frame.tick.data))
      std::cout << *phase << ": " << frame.at(targets_row, Section::field, "joules").value
                << " J\n";
  });

  std::vector<double> values(5'000'000, 1);
  monitor.tick(std::string{"allocate"});
  std::partial_sum(values.begin(), values.end(), values.begin());
  monitor.tick(std::string{"accumulate"});
  const Summary summary = monitor.stop();

  std::cout << values.back() << " values in " << summary.totals.tick.seconds() << " s\n";
}
