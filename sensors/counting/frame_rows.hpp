#pragma once

#include <ergon/sensors/counting/backend.hpp>

namespace ergon {

/// Given a column's figures for the machine and the targets, sets those of `other` and `idle`. The
/// machine's is raised to the targets' where it lags behind them.
void complete_machine_rows(std::span<Figure> figures);

/// Adds the frame's ProcessAmounts to the rows that their processes count in.
void fold_process_amounts(const Backend& backend, const Watch& watch, Frame& frame);

} // namespace ergon
