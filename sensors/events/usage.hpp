#pragma once

#include <array>
#include <bitset>

namespace ergon {

/// The figures that the kernel keeps for every task anyway, as getrusage reports them. Reading
/// these is cheaper than any perf counter, and needs no privilege.
namespace usage {

enum Field : std::size_t {
  cpu_ns,
  switches,
  minor_faults,
  major_faults,
  read_bytes,
  write_bytes,
  field_count,
};

using Fields = std::bitset<field_count>;
using Amounts = std::array<double, field_count>;

[[nodiscard]] inline double sum(const Amounts& amounts, Fields fields) {
  double total = 0;
  for (std::size_t field = 0; field < field_count; ++field)
    total += fields[field] ? amounts[field] : 0;
  return total;
}

} // namespace usage

} // namespace ergon
