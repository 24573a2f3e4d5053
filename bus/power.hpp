#pragma once

#include <ergon/bus/error.hpp>
#include <ergon/bus/frame.hpp>

#include <chrono>
#include <optional>

namespace ergon {

/// An amount of power, for programs that use the library. It is finite and never negative: whatever
/// would make it otherwise throws an Error.
class Power {
public:
  /// Each unit's value is its milliwatts.
  enum class Unit {
    milliwatts = 1,
    watts = 1000,
    kilowatts = 1'000'000,
    megawatts = 1'000'000'000
  };

  Power() = default;
  explicit Power(double amount, Unit unit = Unit::watts) : watts_{amount * watts_in(unit)} {
    if (!std::isfinite(watts_) || watts_ < 0)
      throw Error{"a power must be finite and not negative, unlike " + std::to_string(watts_) +
                  " W"};
  }

  [[nodiscard]] static Power from_joules(double joules, std::chrono::duration<double> time) {
    return Power{joules / time.count()};
  }

  /// Returns a row's mean power over a frame's interval, or none if that is unknown.
  [[nodiscard]] static std::optional<Power> of(const Frame& frame, std::size_t row = targets_row,
                                               std::string_view field = columns::joules) {
    const double watts = frame.at(row, Section::field, field).value / frame.tick.seconds();
    return std::isfinite(watts) ? std::optional{Power{watts}} : std::nullopt;
  }

  [[nodiscard]] double watts() const { return watts_; }
  [[nodiscard]] double in(Unit unit) const { return watts_ / watts_in(unit); }

  friend Power operator+(Power a, Power b) { return Power{a.watts_ + b.watts_}; }
  friend Power operator-(Power a, Power b) { return Power{a.watts_ - b.watts_}; }
  friend Power operator*(Power power, double factor) { return Power{power.watts_ * factor}; }
  friend Power operator/(Power power, double divisor) { return Power{power.watts_ / divisor}; }
  auto operator<=>(const Power&) const = default;

private:
  static double watts_in(Unit unit) { return static_cast<double>(unit) / 1000; }

  double watts_ = 0;
};

} // namespace ergon
