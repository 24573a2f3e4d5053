#pragma once

#include <ergon/bus/frame_sum.hpp>
#include <ergon/formulas/custom/expression_text.hpp>

namespace ergon {

/// Compiles an expression with muparser. A row's result is unknown if any of its inputs is, or if
/// it divides by zero. Throws a UsageError that names the cause and its position.
[[nodiscard]] std::shared_ptr<const Derivation> compile_expression(const ExpressionText& text);

/// The formula that puts an expression's results in a column.
[[nodiscard]] std::unique_ptr<Formula>
make_expression_formula(const Value& value, std::shared_ptr<const Derivation> expression);

} // namespace ergon
