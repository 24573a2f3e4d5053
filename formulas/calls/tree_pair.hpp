#pragma once

#include <ergon/formulas/calls/call_tree.hpp>

#include <array>

namespace ergon {

/// Returns both trees with the same functions and nodes in the same places, costing nothing where a
/// tree lacked them. Functions match by name alone, since two builds lie in different files.
[[nodiscard]] std::array<CallTree, 2> aligned(const CallTree& first, const CallTree& second);

} // namespace ergon
