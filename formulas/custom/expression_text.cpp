#include <ergon/formulas/custom/expression_text.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/bus/text.hpp>
#include <ergon/formulas/custom/row_formula.hpp>

#include <algorithm>
#include <fmt/format.h>

namespace ergon {

namespace {

constexpr std::string_view word_characters =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";

bool is_among(char c, std::string_view characters) {
  return characters.find(c) != std::string_view::npos;
}

std::string_view leading_word(std::string_view text) {
  return text.substr(0, text.find_first_not_of(word_characters));
}

/// The beginnings of the text that could be one name, the longest first.
std::vector<std::string> possible_names(std::string_view text) {
  constexpr std::size_t most_parts = 10;
  std::vector<std::string> names;
  for (std::size_t end = 0; names.size() < most_parts; ++end) {
    const auto word = leading_word(text.substr(end));
    end += word.size();
    if (!word.empty())
      names.emplace_back(text.substr(0, end));
    if (end == text.size() || !is_among(text[end], "-:./"))
      break;
    if (text[end] == '/' && std::ranges::count(text.substr(0, end), '/') == 1)
      names.emplace_back(text.substr(0, end + 1));
  }
  std::ranges::reverse(names);
  return names;
}

} // namespace

Value defined_value(const std::string& definition) {
  constexpr std::size_t longest = 4000;
  if (definition.size() > longest)
    throw UsageError{fmt::format("an expression of {} characters is too long; the limit is {}",
                                 definition.size(), longest)};
  std::string_view rest = definition;
  auto unit = trim(take_until(rest, '='));
  const bool has_unit = is_among('[', unit);
  const auto name = trim(take_until(unit, '['));
  if (trim(rest).empty() || name.empty() || has_unit != unit.ends_with(']'))
    throw UsageError{fmt::format("the expression '{}' is not NAME=EXPR or NAME[UNIT]=EXPR, as in "
                                 "'ipc=instructions/cycles'",
                                 printable(definition))};
  return {std::string{name}, printable(trim(take_until(unit, ']')))};
}

ExpressionText::ExpressionText(std::string definition, const Vocabulary& vocabulary)
    : definition_{std::move(definition)}, position_{definition_.find('=') + 1} {
  while (position_ < definition_.size()) {
    const char* next = definition_.data() + position_;
    if (is_among(*next, "0123456789.")) {
      double number = 0;
      const auto read = std::from_chars(next, definition_.data() + definition_.size(), number);
      if (read.ec != std::errc{})
        reject(position_, "this is no number that can be used");
      take_verbatim(static_cast<std::size_t>(read.ptr - next));
    } else if (is_among(*next, word_characters)) {
      take_name(vocabulary);
    } else if (*next == '{') {
      take_braced_name(vocabulary);
    } else {
      take_operator();
    }
  }
  if (!open_parentheses_.empty())
    reject(open_parentheses_.back(), "this parenthesis is never closed");
}

std::string ExpressionText::variable(std::size_t input) {
  return fmt::format("v{}", input);
}

void ExpressionText::take_verbatim(std::size_t length) {
  for (; length > 0; --length, ++position_) {
    arithmetic_ += is_among(definition_[position_], "\t\r\n") ? ' ' : definition_[position_];
    origins_.push_back(position_);
  }
}

void ExpressionText::take_input(const std::string& name, std::size_t length) {
  const auto input = static_cast<std::size_t>(std::ranges::find(inputs_, name) - inputs_.begin());
  if (input == inputs_.size())
    inputs_.push_back(name);
  arithmetic_ += variable(input) + ' ';
  origins_.resize(arithmetic_.size(), position_);
  position_ += length;
}

void ExpressionText::take_name(const Vocabulary& vocabulary) {
  const auto rest = std::string_view{definition_}.substr(position_);
  const auto word = leading_word(rest);
  if (const auto after = rest.substr(word.size()); trim(after).starts_with('(')) {
    take_verbatim(word.size());
    position_ += after.find('(');
    return;
  }
  if (word == "_pi" || word == "_e") {
    take_verbatim(word.size());
    return;
  }
  const auto names = possible_names(rest);
  if (const auto name = std::ranges::find_if(names, vocabulary.knows); name != names.end())
    return take_input(*name, name->size());
  if (word != "watts")
    reject_unknown(names.front().substr(0, names.front().find('/')), vocabulary);
  // The output shows watts, but no frame holds them.
  arithmetic_ += '(';
  take_input(std::string{columns::joules}, 0);
  arithmetic_ += '/';
  take_input(std::string{interval_name}, 0);
  arithmetic_ += ')';
  origins_.push_back(position_);
  position_ += word.size();
}

void ExpressionText::take_braced_name(const Vocabulary& vocabulary) {
  const auto end = definition_.find('}', position_);
  if (end == std::string::npos)
    reject(position_, "this brace is never closed");
  const std::string name{
      trim(std::string_view{definition_}.substr(position_ + 1, end - position_ - 1))};
  if (!vocabulary.knows(name))
    reject_unknown(name, vocabulary);
  take_input(name, end + 1 - position_);
}

void ExpressionText::take_operator() {
  const auto rest = std::string_view{definition_}.substr(position_);
  const char c = rest.front();
  if (is_among(c, "=!<>") && rest.substr(1).starts_with('=')) {
    take_verbatim(2);
    return;
  }
  // The parser would take these two for an assignment and a list, and give a wrong number.
  if (c == '=')
    reject(position_, "write == to compare");
  if (c == ',' && open_parentheses_.empty())
    reject(position_, "a comma only separates a function's arguments; decimals take a point");
  if (!is_among(c, "+-*/^<>&|?:,() \t\r\n"))
    reject(position_,
           fmt::format("'{}' is no operator",
                       printable(rest.substr(0, std::max<std::size_t>(1, utf8_length(rest))))));
  if (c == ')' && open_parentheses_.empty())
    reject(position_, "this parenthesis closes nothing");
  if (c == '(')
    open_parentheses_.push_back(position_);
  else if (c == ')')
    open_parentheses_.pop_back();
  take_verbatim(1);
}

void ExpressionText::reject_unknown(const std::string& name, const Vocabulary& vocabulary) const {
  const auto near = near_names(name, vocabulary.list(), 1);
  reject(position_, fmt::format("'{}' is no event, field or value{}", printable(name),
                                near.empty() ? "" : "; did you mean '" + near.front() + "'?"));
}

void ExpressionText::reject_arithmetic(std::size_t position, std::string_view cause) const {
  reject(position < origins_.size() ? origins_[position] : definition_.size(), cause);
}

void ExpressionText::reject(std::size_t position, std::string_view cause) const {
  throw UsageError{fmt::format("in the expression '{}', at character {}: {}",
                               printable(definition_), position + 1, cause)};
}

} // namespace ergon
