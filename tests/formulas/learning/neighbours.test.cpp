#include <ergon/formulas/learning/neighbours.hpp>

#include <doctest/doctest.h>

namespace ergon {

TEST_CASE("a rare load's error is remembered through any number of repeats of another") {
  const Weights weights{{10, 0, 5}, Signals{1}, 100};
  const Load rest{{0.1}, 0, Signals{1}};
  const Load busy{{4}, 0, Signals{1}};
  Neighbours neighbours;
  for (int round = 0; round < 3; ++round) {
    neighbours.remember({rest, 10.5});
    neighbours.remember({busy, 37});
  }
  for (int repeat = 0; repeat < 5000; ++repeat)
    neighbours.remember({rest, 10.5});
  CHECK(neighbours.corrections(busy, weights)[1] == doctest::Approx(7).epsilon(0.02));
  CHECK(neighbours.corrections(rest, weights)[1] == doctest::Approx(0).epsilon(0.02));
}

TEST_CASE("one correction follows a drift sooner than the other") {
  const Weights weights{{10, 0, 5}, Signals{1}, 100};
  const Load busy{{4}, 0, Signals{1}};
  Neighbours neighbours;
  for (int repeat = 0; repeat < 200; ++repeat)
    neighbours.remember({busy, repeat < 190 ? 30.0 : 40.0});
  const auto [latest, most_alike] = neighbours.corrections(busy, weights);
  CHECK(latest > 8);
  CHECK(latest < 10);
  CHECK(most_alike > 3);
  CHECK(most_alike < 6);
}

} // namespace ergon
