// DWARF expressions, as three bytes for each operation, with the input as their stack.
// Instruments: sensors/samples/unwind_*.cpp
#include <ergon/sensors/samples/unwind_rule.hpp>
#include <ergon/tests/fuzz/fuzzer.hpp>

namespace ergon::fuzz {

const Fuzzer unwind_expression_fuzzer{[](std::string_view input) {
  const auto operand = [&](std::size_t at) {
    return static_cast<std::uint64_t>(std::int64_t{static_cast<std::uint8_t>(input[at])} - 48);
  };
  Expression expression;
  for (std::size_t at = 0; at + 3 <= input.size(); at += 3)
    expression.push_back({static_cast<std::uint8_t>(input[at]), operand(at + 1), operand(at + 2)});
  const auto result = evaluate(expression, {}, {0, input}, 8);
  require(!result || !expression.empty(), "an empty expression has no result");
}};

} // namespace ergon::fuzz
