#pragma once

#include <ergon/bus/frame_sum.hpp>
#include <ergon/formulas/custom/expression_text.hpp>

namespace ergon {

/// How many custom formulas, sensors and expressions one monitor takes.
inline constexpr std::size_t most_custom_formulas = 256;

/// Compiles an expression with muparser. A row's result is unknown if any of its inputs is, or if
/// it divides by zero. Throws a UsageError that names the cause and its position.
[[nodiscard]] std::shared_ptr<const Derivation> compile_expression(const ExpressionText& text);

/// Returns the text that a column is computed from, or null if it is no expression's.
[[nodiscard]] const ExpressionText* expression_of(const Column& column);

/// Whether a compiled expression of sums is the sum of its results, as a ratio is not.
[[nodiscard]] bool is_additive(const Derivation& expression);

/// The formula that puts an expression's results in a column. It says which of `fields`, among its
/// inputs, the first frame lacks.
[[nodiscard]] std::unique_ptr<Formula>
make_expression_formula(const Value& value, std::shared_ptr<const Derivation> expression,
                        std::vector<std::string> fields = {});

} // namespace ergon
