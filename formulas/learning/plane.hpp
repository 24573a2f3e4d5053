#pragma once

#include <array>

namespace ergon {

inline constexpr std::size_t plane_points = 96;
inline constexpr std::size_t plane_axes = 10;
using PerPoint = std::array<float, plane_points>;

/// Fits a plane to some points by ridge regression, once for each of two sets of weights. Returns
/// each plane's height at the origin, or 0 if it has none.
[[nodiscard]] std::array<double, 2>
heights_of_planes(const std::array<PerPoint, plane_axes>& coordinates, const PerPoint& heights,
                  const std::array<PerPoint, 2>& weights);

} // namespace ergon
