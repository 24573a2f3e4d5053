#include <ergon/formulas/calls/cost_fields.hpp>

#include <array>

namespace ergon {

namespace {

using Part = CallCost FlatRow::*;

CostValue known_number(double number) {
  return std::isfinite(number) ? CostValue{number} : CostValue{};
}

CostValue known_text(std::string_view text) {
  return text.empty() ? CostValue{} : CostValue{text};
}

CostValue name_value(const CallTree& tree, const FlatRow& row) {
  return row.function == 0 ? CostValue{} : std::string_view{tree.functions[row.function].name};
}

CostValue module_value(const CallTree& tree, const FlatRow& row) {
  return known_text(tree.functions[row.function].module);
}

CostValue calls_value(const CallTree& tree, const FlatRow& row) {
  return tree.basis.sampled ? CostValue{} : row.self.calls;
}

template <Part part, std::int64_t CallCost::* amount, bool CallBasis::* known>
CostValue amount_value(const CallTree& tree, const FlatRow& row) {
  return tree.basis.*known ? CostValue{row.*part.*amount} : CostValue{};
}

template <Part part>
CostValue percent_value(const CallTree& tree, const FlatRow& row) {
  return known_number(tree.percent(row.*part));
}

template <Part part>
CostValue joules_value(const CallTree& tree, const FlatRow& row) {
  return known_number(tree.basis.joules(row.*part).value);
}

CostValue power_source_value(const CallTree& tree, const FlatRow& row) {
  return known_text(tree.basis.joules(row.self).power_source());
}

} // namespace

std::span<const CostField> cost_fields() {
  constexpr auto self = &FlatRow::self;
  constexpr auto total = &FlatRow::total;
  static constexpr auto fields = std::to_array<CostField>({
      {"name", name_value},
      {"module", module_value},
      {"calls", calls_value},
      {"samples", amount_value<self, &CallCost::samples, &CallBasis::sampled>},
      {"total_samples", amount_value<total, &CallCost::samples, &CallBasis::sampled>},
      {"self_ns", amount_value<self, &CallCost::ns, &CallBasis::has_time>},
      {"total_ns", amount_value<total, &CallCost::ns, &CallBasis::has_time>},
      {"self_cpu_ns", amount_value<self, &CallCost::cpu_ns, &CallBasis::has_cpu>},
      {"total_cpu_ns", amount_value<total, &CallCost::cpu_ns, &CallBasis::has_cpu>},
      {"self_percent", percent_value<self>},
      {"total_percent", percent_value<total>},
      {"self_joules", joules_value<self>},
      {"total_joules", joules_value<total>},
      {"power_source", power_source_value},
  });
  return fields;
}

} // namespace ergon
