#pragma once

#include <ergon/formulas/calls/flat_profile.hpp>

#include <variant>

namespace ergon {

/// Unknown, a count or nanoseconds, a percentage or joules, or a text of the tree's.
using CostValue = std::variant<std::monostate, std::int64_t, double, std::string_view>;

/// One column of a profile, as queries, CSV and JSON all have it.
struct CostField {
  std::string_view name;
  CostValue (*of)(const CallTree&, const FlatRow&);
};

/// The first two are the function's name and module.
[[nodiscard]] std::span<const CostField> cost_fields();

} // namespace ergon
