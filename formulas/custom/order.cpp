#include <ergon/formulas/custom/order.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/bus/text.hpp>

#include <algorithm>
#include <fmt/format.h>
#include <map>
#include <set>

namespace ergon {

namespace {

/// Names become keys, column headings and metric names, and are typed in expressions.
void check_custom_name(std::string_view what, const std::string& name) {
  constexpr std::size_t longest = 64;
  const auto starts = [](char c) { return c == '_' || (c >= 'a' && c <= 'z'); };
  const auto continues = [&](char c) { return starts(c) || c == '-' || (c >= '0' && c <= '9'); };
  const auto lower = lower_case(name);
  if (lower.empty() || lower.size() > longest || !starts(lower[0]) ||
      !std::ranges::all_of(lower, continues))
    throw UsageError{fmt::format("'{}' cannot name a {}: use up to {} letters, digits, _ and -, "
                                 "starting with a letter",
                                 printable(name), what, longest)};
}

class FormulaSorter {
public:
  FormulaSorter(std::span<const Declaration> declarations, std::span<const std::string> fields)
      : declarations_{declarations}, names_{fields.begin(), fields.end()} {
    for (std::size_t formula = 0; formula < declarations.size(); ++formula)
      for (const auto& output : declarations[formula].outputs) {
        producers_[output.name] = formula;
        names_.push_back(output.name);
      }
  }

  void place(std::size_t formula) {
    if (std::ranges::count(order, formula) > 0)
      return;
    const auto& declaration = declarations_[formula];
    if (const auto start = std::ranges::find(path_, declaration.name); start != path_.end())
      throw UsageError{fmt::format("formulas consume each other in a cycle: {} needs {}",
                                   fmt::join(start, path_.end(), " needs "), declaration.name)};
    path_.push_back(declaration.name);
    for (const auto& input : declaration.consumes) {
      if (const auto producer = producers_.find(input); producer != producers_.end())
        place(producer->second);
      else if (std::ranges::count(names_, input) == 0)
        reject_name("input of the formula " + declaration.name, input, names_);
    }
    path_.pop_back();
    order.push_back(formula);
  }

  std::vector<std::size_t> order;

private:
  std::span<const Declaration> declarations_;
  std::vector<std::string> names_;
  std::map<std::string, std::size_t> producers_;
  std::vector<std::string> path_;
};

} // namespace

void check_declarations(std::span<const Declaration> declarations,
                        std::span<const std::string> fields) {
  std::set<std::string> formulas;
  std::map<std::string, std::string> producers;
  for (const auto& declaration : declarations) {
    const auto& name = declaration.name;
    check_custom_name("formula", name);
    if (!formulas.insert(name).second)
      throw UsageError{fmt::format("two formulas are called '{}'", name)};
    if (declaration.outputs.empty())
      throw UsageError{fmt::format("the formula {} declares no output", name)};
    for (const auto& output : declaration.outputs) {
      check_custom_name("value", output.name);
      if (std::ranges::count(fields, output.name) > 0)
        throw UsageError{fmt::format(
            "'{}' is one of Ergon's own figures, so give the value another name{}", output.name,
            output.name == columns::joules ? "; --formula NAME then makes it the joules" : "")};
      if (const auto [first, fresh] = producers.emplace(output.name, name); !fresh)
        throw UsageError{fmt::format("the formulas {} and {} both give the value '{}'",
                                     first->second, name, output.name)};
    }
  }
}

std::vector<std::size_t> order_formulas(std::span<const Declaration> declarations,
                                        std::span<const std::size_t> wanted,
                                        std::span<const std::string> fields) {
  FormulaSorter sorter{declarations, fields};
  for (const auto formula : wanted)
    sorter.place(formula);
  return sorter.order;
}

} // namespace ergon
