#include <ergon/formulas/custom/expression.hpp>

#include <ergon/bus/system/shared_library.hpp>
#include <ergon/formulas/custom/row_formula.hpp>

#include <array>
#include <cfenv>
#include <muParserDLL.h>
#include <muParserDef.h>
#include <mutex>
#include <sched.h>

namespace ergon {

namespace {

/// muparser brings in OpenMP, which under OMP_PROC_BIND pins the thread that loads it to one CPU.
/// A measured command would inherit that. So it is loaded only on need, and the pinning is undone.
SharedLibrary load_muparser() {
  cpu_set_t cpus;
  const bool known = ::sched_getaffinity(0, sizeof cpus, &cpus) == 0;
  SharedLibrary library{"libmuparser.so.2"};
  if (known)
    ::sched_setaffinity(0, sizeof cpus, &cpus);
  return library;
}

struct Muparser {
  SharedLibrary library = load_muparser();
  decltype(mupCreate)* create = library.require<decltype(mupCreate)>("mupCreate");
  decltype(mupRelease)* release = library.require<decltype(mupRelease)>("mupRelease");
  decltype(mupDefineVar)* define = library.require<decltype(mupDefineVar)>("mupDefineVar");
  decltype(mupSetExpr)* set = library.require<decltype(mupSetExpr)>("mupSetExpr");
  decltype(mupEval)* evaluate = library.require<decltype(mupEval)>("mupEval");
  decltype(mupError)* failed = library.require<decltype(mupError)>("mupError");
  decltype(mupGetErrorCode)* code = library.require<decltype(mupGetErrorCode)>("mupGetErrorCode");
  decltype(mupGetErrorPos)* position = library.require<decltype(mupGetErrorPos)>("mupGetErrorPos");
  decltype(mupGetErrorToken)* token =
      library.require<decltype(mupGetErrorToken)>("mupGetErrorToken");

  static const Muparser& loaded() {
    static const Muparser functions;
    return functions;
  }
};

/// muparser's own messages speak of the variables that stand in for the user's names.
std::string syntax_cause(int code, const std::string& token) {
  switch (code) {
  case mu::ecUNEXPECTED_EOF: return "it ends where a value should follow";
  case mu::ecUNEXPECTED_VAL:
  case mu::ecUNEXPECTED_VAR:
  case mu::ecUNEXPECTED_FUN: return "an operator is missing";
  case mu::ecUNEXPECTED_PARENS: return "a parenthesis is out of place";
  case mu::ecUNEXPECTED_ARG:
  case mu::ecUNEXPECTED_ARG_SEP: return "a comma is out of place; decimals take a point";
  case mu::ecTOO_MANY_PARAMS: return token + " has too many arguments";
  case mu::ecTOO_FEW_PARAMS: return token + " has too few arguments";
  case mu::ecUNEXPECTED_CONDITIONAL:
  case mu::ecMISSING_ELSE_CLAUSE:
  case mu::ecMISPLACED_COLON: return "a choice is written CONDITION ? THEN : ELSE";
  case mu::ecUNASSIGNABLE_TOKEN: return "this is no function or operator that can stand here";
  default: return "an operator is out of place";
  }
}

class CompiledExpression : public Derivation {
public:
  explicit CompiledExpression(const ExpressionText& text)
      : text_{text}, variables_(names_.size()), columns_(names_.size()) {
    auto* parser = parser_.get();
    for (std::size_t input = 0; input < names_.size(); ++input)
      api_.define(parser, ExpressionText::variable(input).c_str(), &variables_[input]);
    api_.set(parser, text.arithmetic().c_str());
    api_.evaluate(parser);
    if (api_.failed(parser) == 0)
      return;
    const int code = api_.code(parser);
    const std::string token = api_.token(parser);
    // The position is now that of the token, now that of its end.
    const auto near = static_cast<std::size_t>(api_.position(parser));
    const auto found = token.empty() ? std::string::npos : text.arithmetic().rfind(token, near);
    text.reject_arithmetic(found == std::string::npos ? near : found, syntax_cause(code, token));
  }

  [[nodiscard]] const ExpressionText& text() const { return text_; }

  void evaluate(const Frame& frame, std::span<Figure> figures) const noexcept override {
    const std::lock_guard lock{mutex_};
    for (std::size_t input = 0; input < names_.size(); ++input) {
      columns_[input] = find_named(frame, names_[input]);
      variables_[input] = names_[input] == interval_name ? frame.tick.seconds() : Figure{}.value;
    }
    for (std::size_t row = 0; row < figures.size(); ++row)
      figures[row] = evaluate_row(row);
  }

  /// Tries pairs of points in general position, from far below any real figure to far above.
  [[nodiscard]] bool is_additive() const {
    const std::lock_guard lock{mutex_};
    const auto at = [&](double first, double second) {
      for (std::size_t input = 0; input < variables_.size(); ++input) {
        const auto place = static_cast<double>(input);
        variables_[input] = first * std::pow(1 + place, 4) + second / std::pow(1 + place, 3);
      }
      return api_.evaluate(parser_.get());
    };
    return std::ranges::all_of(std::array{1e-9, 1.0, 1e15}, [&](double size) {
      const double one = at(size, 0);
      const double other = at(0, size);
      return std::abs(at(size, size) - one - other) <= 1e-9 * (std::abs(one) + std::abs(other));
    });
  }

private:
  Figure evaluate_row(std::size_t row) const {
    Figure result;
    for (std::size_t input = 0; input < names_.size(); ++input) {
      if (!columns_[input].empty()) {
        variables_[input] = columns_[input][row].value;
        result.marks |= columns_[input][row].marks;
      }
      if (!std::isfinite(variables_[input]))
        return {};
    }
    // A comparison or min() would hide a division by zero, but the processor's flags do not.
    constexpr int undefined = FE_DIVBYZERO | FE_INVALID;
    if (std::fetestexcept(undefined) != 0)
      std::feclearexcept(undefined);
    result.value = api_.evaluate(parser_.get());
    return std::fetestexcept(undefined) == 0 && result.known() ? result : Figure{};
  }

  const Muparser& api_ = Muparser::loaded();
  ExpressionText text_;
  const std::vector<std::string>& names_ = text_.inputs();
  mutable std::mutex mutex_;
  mutable std::vector<double> variables_;
  mutable std::vector<std::span<const Figure>> columns_;
  std::unique_ptr<void, decltype(mupRelease)*> parser_{api_.create(muBASETYPE_FLOAT), api_.release};
};

class ExpressionFormula : public Formula {
public:
  ExpressionFormula(const Value& value, std::shared_ptr<const Derivation> expression,
                    std::vector<std::string> fields)
      : unchecked_fields_{std::move(fields)},
        column_{make_column({Section::value, value.name, value.unit})},
        expression_{std::move(expression)} {}

  void apply(Frame& frame, Diagnostics& diagnostics) override {
    expression_->evaluate(frame, frame.put(column_));
    for (const auto& field : std::exchange(unchecked_fields_, {}))
      if (find_named(frame, field).empty())
        diagnostics.notice("the expression " + column_->name + " is unknown without " + field +
                           ", which is not measured here");
  }

private:
  std::vector<std::string> unchecked_fields_;
  ColumnPtr column_;
  std::shared_ptr<const Derivation> expression_;
};

} // namespace

std::shared_ptr<const Derivation> compile_expression(const ExpressionText& text) {
  return std::make_shared<CompiledExpression>(text);
}

const ExpressionText* expression_of(const Column& column) {
  const auto* compiled = dynamic_cast<const CompiledExpression*>(column.derivation.get());
  return compiled != nullptr ? &compiled->text() : nullptr;
}

bool is_additive(const Derivation& expression) {
  return dynamic_cast<const CompiledExpression&>(expression).is_additive();
}

std::unique_ptr<Formula> make_expression_formula(const Value& value,
                                                 std::shared_ptr<const Derivation> expression,
                                                 std::vector<std::string> fields) {
  return std::make_unique<ExpressionFormula>(value, std::move(expression), std::move(fields));
}

} // namespace ergon
