#pragma once

#include <ergon/formulas/calls/call_tree.hpp>

namespace ergon {

/// One function's cost on all its paths.
struct FlatRow {
  std::uint32_t function = 0; ///< A position in the tree's `functions`.
  CallCost self;              ///< Its `calls` are the function's invocations.
  CallCost total;             ///< In a recursion, only the outermost call counts.
};

/// `self` and `total` go by `CallBasis::weight`.
enum class FlatOrder { self, total, calls, samples, self_joules, total_joules, name };

/// Returns a row for each function, with the greatest self weight first.
[[nodiscard]] std::vector<FlatRow> flat_profile(const CallTree& tree);

/// Returns the figure that an order goes by, which for the order of names is 0.
[[nodiscard]] double figure_of(const FlatRow& row, const CallBasis& basis, FlatOrder order);

/// Puts the greatest first, and equal rows in order of name.
void sort_rows(std::vector<FlatRow>& rows, const CallTree& tree, FlatOrder order);

/// Returns a row for each function that calls this one, with what this one cost in those calls.
/// Function 0 stands for no caller.
[[nodiscard]] std::vector<FlatRow> callers_of(const CallTree& tree, std::uint32_t function);

/// Returns a row for each function that this one calls, with what it cost in those calls.
[[nodiscard]] std::vector<FlatRow> callees_of(const CallTree& tree, std::uint32_t function);

} // namespace ergon
