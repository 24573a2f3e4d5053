#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace ergon {

/// Where a column appears in the output.
enum class Section {
  field,   ///< At the top level, as `cpu_seconds` and `joules` do.
  counter, ///< Under `counters`, by the event's name as typed.
  value,   ///< Under `values`: the output of a custom formula.
  reading, ///< Nowhere: a sensor's raw reading, there for formulas.
};

/// How a column's figures for several ticks become one. The mean weighs each by its interval.
enum class Total { sum, mean, min, max, last };

class Derivation;

/// Describes one measure. A column with a core or a package is a part of the one without.
struct Column {
  Section section = Section::field;
  std::string name;
  std::string unit;
  Total total = Total::sum;
  int core = -1;           ///< A physical core, as Topology numbers them.
  int package = -1;        ///< A CPU socket.
  bool by_process = false; ///< Its sensor fills the machine's row, and gives ProcessAmounts.

  /// If set, a total is computed afresh from the totals of other columns, as a ratio must be.
  std::shared_ptr<const Derivation> derivation;

  [[nodiscard]] bool whole() const { return core < 0 && package < 0; }
  auto operator<=>(const Column&) const = default;
};

/// Columns are made once and shared by every frame, so most comparisons are of pointers.
using ColumnPtr = std::shared_ptr<const Column>;

[[nodiscard]] inline ColumnPtr make_column(Column column) {
  return std::make_shared<const Column>(std::move(column));
}

/// The names that sensors, formulas and reporters agree on.
namespace columns {

/// Field, in seconds.
inline constexpr std::string_view cpu_seconds = "cpu_seconds";

/// Field: CPU package energy. Another device's is DEVICE_joules. The unit of both is "J".
inline constexpr std::string_view joules = "joules";

/// Reading: how many processes a row had at some time in the interval.
inline constexpr std::string_view processes = "processes";

/// Counters: bytes that a row's processes caused to be read from or written to storage.
inline constexpr std::string_view disk_read_bytes = "disk-read-bytes";
inline constexpr std::string_view disk_write_bytes = "disk-write-bytes";

} // namespace columns

} // namespace ergon
