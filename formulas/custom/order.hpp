#pragma once

#include <ergon/formulas/custom/extensions.hpp>

namespace ergon {

/// Throws a UsageError for a name that is malformed, used twice, or one of `fields`.
void check_declarations(std::span<const Declaration> declarations,
                        std::span<const std::string> fields);

/// Returns the positions of the `wanted` formulas and of all that they consume, each after those
/// that it consumes. `fields` are the names that are there from the start. Throws a UsageError for
/// a cycle or an unknown input.
[[nodiscard]] std::vector<std::size_t> order_formulas(std::span<const Declaration> declarations,
                                                      std::span<const std::size_t> wanted,
                                                      std::span<const std::string> fields);

} // namespace ergon
