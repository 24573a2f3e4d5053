#pragma once

#include <ergon/formulas/custom/extensions.hpp>

namespace ergon {

/// The names that expressions may use.
struct Vocabulary {
  std::function<bool(const std::string&)> knows;
  std::function<std::vector<std::string>()> list; ///< Only called to word an error.
};

/// Returns the value that NAME=EXPR or NAME[UNIT]=EXPR defines.
[[nodiscard]] Value defined_value(const std::string& definition);

/// A definition with its names picked out. Events have - : . and / in their names, which are also
/// operators, so the longest name that is known wins. Braces say where a name ends.
class ExpressionText {
public:
  /// Throws a UsageError that names the cause and its position.
  ExpressionText(std::string definition, const Vocabulary& vocabulary);

  [[nodiscard]] const std::string& definition() const { return definition_; }
  [[nodiscard]] const std::vector<std::string>& inputs() const { return inputs_; }

  /// The arithmetic, in which `variable(i)` stands for the input at position i.
  [[nodiscard]] const std::string& arithmetic() const { return arithmetic_; }
  [[nodiscard]] static std::string variable(std::size_t input);

  /// Throws a UsageError for a fault at this position in the arithmetic.
  [[noreturn]] void reject_arithmetic(std::size_t position, std::string_view cause) const;

private:
  [[noreturn]] void reject(std::size_t position, std::string_view cause) const;

  // Each takes what starts at `position_`.
  void take_verbatim(std::size_t length);
  void take_input(const std::string& name, std::size_t length);
  void take_name(const Vocabulary& vocabulary);
  void take_braced_name(const Vocabulary& vocabulary);
  void take_operator();
  [[noreturn]] void reject_unknown(const std::string& name, const Vocabulary& vocabulary) const;

  std::string definition_;
  std::size_t position_ = 0;
  std::vector<std::size_t> open_parentheses_;
  std::vector<std::string> inputs_;
  std::string arithmetic_;
  std::vector<std::size_t> origins_; ///< Where each character of the arithmetic was typed.
};

} // namespace ergon
