#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <string_view>

namespace ergon {

/// What a reader must know about a figure. Marks combine with `|`, and survive addition.
enum class Mark : std::uint8_t {
  none = 0,
  scaled = 1,      ///< Extrapolated from the part of the time that its counter was scheduled.
  user_only = 2,   ///< Leaves out what happened in kernel mode.
  partial = 4,     ///< A lower bound: some of what it should cover could not be read.
  measured = 8,    ///< A meter's reading.
  attributed = 16, ///< A share of a meter's reading.
  estimated = 32,  ///< From a model or an inference alone.
};

constexpr Mark operator|(Mark a, Mark b) {
  return static_cast<Mark>(static_cast<unsigned>(a) | static_cast<unsigned>(b));
}

constexpr Mark& operator|=(Mark& a, Mark b) {
  return a = a | b;
}

/// One number, or none. Unknown is NaN, so that arithmetic on an unknown stays unknown.
struct Figure {
  double value = std::numeric_limits<double>::quiet_NaN();
  Mark marks = Mark::none;

  [[nodiscard]] bool known() const { return std::isfinite(value); }

  [[nodiscard]] bool has(Mark mark) const {
    return (static_cast<unsigned>(marks) & static_cast<unsigned>(mark)) != 0;
  }

  /// Names the weakest source that went into an energy figure. Empty if it has none.
  [[nodiscard]] std::string_view power_source() const {
    if (!known())
      return {};
    if (has(Mark::estimated))
      return "estimated";
    if (has(Mark::attributed))
      return "attributed";
    return has(Mark::measured) ? "measured" : "";
  }
};

} // namespace ergon
