#pragma once

#include <ergon/formulas/custom/extensions.hpp>
#include <ergon/formulas/power/energy.hpp>

namespace ergon {

/// Returns the position of the output that stands for joules: the first in J, or else the only
/// one, if it has no unit. Throws a UsageError if there is none.
[[nodiscard]] std::size_t joules_output(const Declaration& declaration);

/// Gives the idle row no CPU time and no events, even where the machine's are unknown, so that a
/// custom formula yields its idle power there.
class IdleAtRest : public Formula {
public:
  void apply(Frame& frame, Diagnostics& diagnostics) override;
};

/// Makes `joules` of a custom formula's value. What it gives for the idle row is taken out of the
/// others. No row is negative, and the machine's is the sum of the targets, other and idle rows.
class CustomJoules : public Formula {
public:
  explicit CustomJoules(std::string value) : value_{std::move(value)} {}

  void apply(Frame& frame, Diagnostics& diagnostics) override;

private:
  std::string value_;
  ColumnPtr column_ = make_energy_column(package_device);
};

} // namespace ergon
