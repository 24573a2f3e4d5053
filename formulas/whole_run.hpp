#pragma once

#include <ergon/bus/formula.hpp>

namespace ergon {

/// Gives a command's row what is known of its whole run: `wall_seconds` and, with a meter,
/// `machine_joules`, which is all that the packages drew meanwhile.
class WholeRun : public Formula {
public:
  void apply(Frame& frame, Diagnostics& diagnostics) override;

private:
  ColumnPtr wall_ = make_column({Section::field, "wall_seconds", "s"});
  ColumnPtr machine_ = make_column({Section::field, "machine_joules", "J"});
};

} // namespace ergon
