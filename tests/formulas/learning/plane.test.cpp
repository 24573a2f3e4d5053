#include <ergon/formulas/learning/plane.hpp>

#include <doctest/doctest.h>
#include <random>

namespace ergon::test {

TEST_CASE("each set of weights finds the height of the plane that its own points lie on") {
  std::minstd_rand random{1};
  std::uniform_real_distribution<float> between{-1, 1};
  std::array<PerPoint, plane_axes> coordinates{};
  PerPoint heights{};
  std::array<PerPoint, 2> weights{};
  for (std::size_t point = 0; point < plane_points; ++point) {
    weights[point % 2][point] = 2 + between(random);
    heights[point] = point % 2 == 0 ? 7 : -3;
    for (float slope = -4; auto& axis : coordinates) {
      axis[point] = between(random) + 0.1F;
      heights[point] += axis[point] * slope++;
    }
  }
  const auto found = heights_of_planes(coordinates, heights, weights);
  CHECK(found[0] == doctest::Approx(7).epsilon(0.005));
  CHECK(found[1] == doctest::Approx(-3).epsilon(0.005));
  CHECK(heights_of_planes(coordinates, heights, {})[0] == 0);
}

} // namespace ergon::test
