// This is most of the learned model's cost. Eigen's products and solvers take several times as long
// at this size, as they cannot keep the sums in registers, nor use AVX2 only where the CPU has it.

#include <ergon/formulas/learning/plane.hpp>

#include <cmath>
#include <cstring>

namespace ergon {

namespace {

using EightPoints [[gnu::vector_size(32)]] = float;
using BothPlanes [[gnu::vector_size(16)]] = double;

/// The columns are the coordinates, then a constant, then the heights.
constexpr std::size_t constant_column = plane_axes;
constexpr std::size_t plane_columns = plane_axes + 2;
using PlaneColumns = std::array<const float*, plane_columns>;

/// The weighted sums of each column's products with itself and those before it.
using Products = std::array<std::array<BothPlanes, plane_columns>, plane_columns>;

[[gnu::always_inline]] inline void sum_products(const PlaneColumns& columns,
                                                const PerPoint& weights, std::size_t plane,
                                                Products& products) {
#pragma GCC unroll 16
  for (std::size_t row = 0; row < plane_columns; ++row) {
    std::array<EightPoints, plane_columns> sums{};
    for (std::size_t first = 0; first < plane_points; first += 8) {
      EightPoints weighted;
      EightPoints values;
      std::memcpy(&weighted, &weights[first], sizeof weighted);
      std::memcpy(&values, columns[row] + first, sizeof values);
      weighted *= values;
#pragma GCC unroll 16
      for (std::size_t column = 0; column <= row; ++column) {
        std::memcpy(&values, columns[column] + first, sizeof values);
        sums[column] += weighted * values;
      }
    }
#pragma GCC unroll 16
    for (std::size_t column = 0; column <= row; ++column) {
      const auto& sum = sums[column];
      const auto four = __builtin_shufflevector(sum, sum, 0, 1, 2, 3) +
                        __builtin_shufflevector(sum, sum, 4, 5, 6, 7);
      const auto two = four + __builtin_shufflevector(four, four, 2, 3, 0, 1);
      products[row][column][plane] = two[0] + two[1];
    }
  }
}

/// With the constant last, elimination alone gives it, and the slopes need not be found.
[[gnu::always_inline]] inline BothPlanes fit_planes(const PlaneColumns& columns,
                                                    const std::array<PerPoint, 2>& weights) {
  Products products;
  for (std::size_t plane = 0; plane < weights.size(); ++plane)
    sum_products(columns, weights[plane], plane, products);
  const BothPlanes ridge = 5e-4 * products[constant_column][constant_column];
#pragma GCC unroll 16
  for (std::size_t pivot = 0; pivot < constant_column; ++pivot) {
    const BothPlanes inverse = 1 / (products[pivot][pivot] + ridge);
#pragma GCC unroll 16
    for (std::size_t row = pivot + 1; row < plane_columns; ++row) {
      const BothPlanes factor = products[row][pivot] * inverse;
#pragma GCC unroll 16
      for (std::size_t column = pivot + 1; column <= row; ++column)
        products[row][column] -= factor * products[column][pivot];
    }
  }
  return products.back()[constant_column] / products[constant_column][constant_column];
}

#ifdef __x86_64__
/// It does the same operations in the same order, so the result does not depend on the CPU.
[[gnu::target("avx2")]] BothPlanes fit_planes_with_avx2(const PlaneColumns& columns,
                                                        const std::array<PerPoint, 2>& weights) {
  return fit_planes(columns, weights);
}
#endif

BothPlanes fit_planes_on_this_cpu(const PlaneColumns& columns,
                                  const std::array<PerPoint, 2>& weights) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2"))
    return fit_planes_with_avx2(columns, weights);
#endif
  return fit_planes(columns, weights);
}

} // namespace

std::array<double, 2> heights_of_planes(const std::array<PerPoint, plane_axes>& coordinates,
                                        const PerPoint& heights,
                                        const std::array<PerPoint, 2>& weights) {
  PerPoint ones;
  ones.fill(1);
  PlaneColumns columns;
  for (std::size_t axis = 0; axis < plane_axes; ++axis)
    columns[axis] = coordinates[axis].data();
  columns[constant_column] = ones.data();
  columns.back() = heights.data();
  const auto both = fit_planes_on_this_cpu(columns, weights);
  return {std::isfinite(both[0]) ? both[0] : 0, std::isfinite(both[1]) ? both[1] : 0};
}

} // namespace ergon
