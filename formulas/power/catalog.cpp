#include <ergon/formulas/power/catalog.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/bus/text.hpp>

#include <fmt/format.h>

namespace ergon {

namespace {

class Estimate : public Formula {
public:
  explicit Estimate(PowerInputs inputs) : inputs_{std::move(inputs)} {}

  void start(Diagnostics& diagnostics) override {
    const auto& machine = inputs_.machine;
    if (inputs_.machine_known)
      diagnostics.notice(fmt::format("power is estimated from CPU time, assuming {:.4g} W ({}){}",
                                     machine.budget.max_watts, machine.budget.origin,
                                     machine.guest ? "; the figures are a guest's" : ""));
  }

  void apply(Frame& frame, Diagnostics& /*diagnostics*/) override {
    const auto joules = frame.add(column_);
    const auto seconds = frame.find(Section::field, columns::cpu_seconds);
    if (!inputs_.machine_known || seconds.empty())
      return;
    const auto& budget = inputs_.machine.budget;
    const double watts = (budget.max_watts - budget.idle_watts.value_or(0)) /
                         static_cast<double>(inputs_.machine.topology.cpus.size());
    for (std::size_t row = 0; row < joules.size(); ++row)
      joules[row] = {seconds[row].value * watts, seconds[row].marks | Mark::estimated};
    joules[idle_row] = {budget.idle_watts.value_or(NAN) * frame.tick.seconds(), Mark::estimated};
    joules[machine_row].value += budget.idle_watts.value_or(0) * frame.tick.seconds();
  }

private:
  PowerInputs inputs_;
  ColumnPtr column_ = make_column({Section::field, std::string{columns::joules}, "J"});
};

} // namespace

PowerChoice choose_power_formula(const PowerSettings& settings, const PowerInputs& inputs) {
  if (settings.formula != "auto" && settings.formula != "estimate")
    reject_name("formula", settings.formula, power_formula_names());
  return {"estimate", [inputs] { return std::make_unique<Estimate>(inputs); }};
}

std::vector<std::string> power_formula_names() {
  return {"auto", "estimate"};
}

} // namespace ergon
