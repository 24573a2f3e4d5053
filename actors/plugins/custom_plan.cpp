#include <ergon/actors/plugins/custom_plan.hpp>

#include <ergon/bus/text.hpp>
#include <ergon/formulas/custom/custom_joules.hpp>
#include <ergon/formulas/custom/expression.hpp>
#include <ergon/formulas/custom/order.hpp>
#include <ergon/formulas/custom/row_formula.hpp>
#include <ergon/formulas/custom/sensor_formula.hpp>
#include <ergon/formulas/power/sequence.hpp>
#include <ergon/sensors/events/event.hpp>

#include <numeric>

namespace ergon {

namespace {

bool lists(const std::vector<std::string>& names, const std::string& name) {
  return std::ranges::find(names, name) != names.end();
}

std::vector<std::string> own_fields(const PowerInputs& inputs) {
  std::vector<std::string> fields{std::string{interval_name},
                                  "cpu_seconds",
                                  "joules",
                                  "dram_joules",
                                  "disk_joules",
                                  "kwh",
                                  "co2e_grams",
                                  "wall_seconds",
                                  "machine_joules"};
  std::ranges::transform(inputs.metered, std::back_inserter(fields), energy_field_name);
  return fields;
}

ColumnPtr value_column(const Value& value, std::shared_ptr<const Derivation> derivation = {}) {
  return make_column({.section = Section::value,
                      .name = value.name,
                      .unit = value.unit,
                      .total = value.total,
                      .derivation = std::move(derivation)});
}

/// Outputs that join ticks without the expression, as Prometheus does, must not add up a ratio.
bool adds_up(const Derivation& expression, const std::vector<ColumnPtr>& inputs) {
  return is_additive(expression) &&
         std::ranges::all_of(inputs, [](const auto& input) { return input->total == Total::sum; });
}

} // namespace

CustomPlan::CustomPlan(const MonitorSettings& settings, const PowerInputs& inputs,
                       const Frame& first, Roots roots)
    : settings_{settings}, live_{inputs.machine_known}, roots_{std::move(roots)},
      fields_{own_fields(inputs)} {
  const auto& custom = settings.custom;
  if (custom.sensors.size() + custom.formulas.size() + custom.expressions.size() >
      most_custom_formulas)
    throw UsageError{"there are too many custom formulas; the limit is " +
                     std::to_string(most_custom_formulas)};
  for (const auto& series : first.series())
    if (series.column->section == Section::counter && series.column->whole())
      recorded_events_.push_back(series.column->name);
  for (const auto& sensor : custom.sensors)
    add_sensor(sensor);
  for (const auto& [declaration, make] : custom.formulas)
    add(declaration, {.name = "the formula " + declaration.name, .make = make});
  add_expressions();
  find_joules_source();
}

void CustomPlan::add(const Declaration& declaration, CustomStep step) {
  if (!step.make)
    throw UsageError{printable(step.name) + " has no function that makes it"};
  if (step.outputs.empty())
    for (const auto& value : declaration.outputs)
      step.outputs.push_back(value_column(value));
  declarations_.push_back(declaration);
  steps_.push_back(std::move(step));
}

void CustomPlan::add_sensor(const CustomSensor& sensor) {
  auto [declaration, make] = as_formula(sensor);
  const auto name = "the sensor " + sensor.name;
  if (!live_)
    make = [name](const Host& /*host*/) {
      auto nothing = std::make_unique<FormulaSequence>();
      nothing->announce(name + " reads the present, so its values are unknown in a replay");
      return nothing;
    };
  add(declaration, {.name = name, .make = make, .trusted = !live_});
}

bool CustomPlan::is_event(const std::string& name) const {
  try {
    return lists(recorded_events_, name) || !resolve_event(name, roots_).name.empty();
  } catch (const UsageError&) {
    return false;
  }
}

void CustomPlan::add_expressions() {
  const auto& definitions = settings_.custom.expressions;
  auto all = declarations_;
  for (const auto& definition : definitions) {
    const auto value = defined_value(definition);
    all.push_back({.name = value.name, .outputs = {value}});
  }
  check_declarations(all, fields_);
  auto names = fields_;
  for (const auto& declaration : all)
    for (const auto& value : declaration.outputs) {
      if (is_kernel_event(value.name) || lists(recorded_events_, value.name) ||
          (live_ && is_event(value.name)))
        throw UsageError{"'" + value.name + "' is an event, so give the value another name"};
      names.push_back(value.name);
    }
  std::map<std::string, bool> events;
  const auto knows = [&](const std::string& name) {
    return lists(names, name) ||
           (events.contains(name) ? events[name] : (events[name] = is_event(name)));
  };
  const auto list = [&] {
    auto known = names;
    known.insert(known.end(), recorded_events_.begin(), recorded_events_.end());
    std::ranges::transform(list_events(roots_), std::back_inserter(known), &EventListing::name);
    return known;
  };
  for (const auto& definition : definitions) {
    const ExpressionText text{definition, {knows, list}};
    auto declaration = all[declarations_.size()];
    for (const auto& input : text.inputs())
      (lists(names, input) ? declaration.consumes : declaration.events).push_back(input);
    auto fields = declaration.consumes;
    std::erase_if(fields,
                  [&](const auto& name) { return name == interval_name || !lists(fields_, name); });
    const auto value = declaration.outputs.front();
    const auto expression = compile_expression(text);
    add(declaration, {.name = "the expression " + value.name,
                      .make =
                          [=](const Host& /*host*/) {
                            return make_expression_formula(value, expression, fields);
                          },
                      .outputs = {value_column(value, expression)},
                      .trusted = true});
  }
}

void CustomPlan::find_joules_source() {
  const auto& asked = settings_.power.formula;
  auto names = power_formula_names();
  const bool built_in = lists(names, asked);
  for (std::size_t formula = 0; formula < declarations_.size(); ++formula) {
    names.push_back(declarations_[formula].name);
    if (names.back() == asked)
      joules_source_ = formula;
  }
  if (built_in && joules_source_)
    throw UsageError{"'" + asked + "' is one of Ergon's own formulas, so give yours another name"};
  if (!built_in && !joules_source_)
    reject_name("formula", asked, names);
}

void CustomPlan::add_joules(const PowerChoice& power) {
  const auto& source = declarations_[*joules_source_];
  const auto output = joules_output(source);
  const auto value = source.outputs[output].name;
  // Energy adds up over time, even where it is not linear in its inputs.
  steps_[*joules_source_].outputs[output] = value_column({value, "J"});
  add({.name = "joules (--formula)", .consumes = {value}, .outputs = {{"joules"}}},
      {.name = "the custom joules",
       .make = [value](const Host& /*host*/) { return std::make_unique<CustomJoules>(value); },
       .outputs = {make_energy_column(package_device)},
       .trusted = true});
  if (!power.make_carbon)
    return;
  std::vector outputs{make_column({Section::field, "kwh", "kWh"})};
  if (settings_.power.carbon_g_per_kwh)
    outputs.push_back(make_column({Section::field, "co2e_grams", "g"}));
  add({.name = "carbon (--formula)", .consumes = {"joules"}, .outputs = {{"kwh"}, {"co2e_grams"}}},
      {.name = "the carbon formula",
       .make = [make = power.make_carbon](const Host& /*host*/) { return make(); },
       .outputs = outputs,
       .trusted = true});
}

void CustomPlan::connect(std::size_t formula) {
  const auto& declaration = declarations_[formula];
  auto& step = steps_[formula];
  step.needs = {declaration.events, declaration.per_core, declaration.machine};
  for (const auto& other : steps_)
    std::ranges::copy_if(
        other.outputs, std::back_inserter(step.inputs),
        [&](const ColumnPtr& column) { return lists(declaration.consumes, column->name); });
  for (auto& output : step.outputs)
    if (output->derivation && !adds_up(*output->derivation, step.inputs))
      output = value_column({output->name, output->unit, Total::mean}, output->derivation);
  for (const auto& event : declaration.events)
    if (!live_ && !lists(recorded_events_, event))
      step.notices.push_back(step.name + " needs the event " + printable(event) +
                             ", which the input does not hold");
}

void CustomPlan::add_steps(const PowerChoice& power, Plan& plan) {
  const auto users = declarations_.size();
  if (joules_source_)
    add_joules(power);
  std::vector<std::size_t> wanted(declarations_.size() - users);
  std::iota(wanted.begin(), wanted.end(), users);
  const auto behind_joules = order_formulas(declarations_, wanted, fields_).size();
  for (std::size_t formula = 0; formula < users; ++formula)
    wanted.push_back(formula);
  for (const auto formula : order_formulas(declarations_, wanted, fields_)) {
    connect(formula);
    (plan.joules_steps.size() < behind_joules ? plan.joules_steps : plan.custom_steps)
        .push_back(steps_[formula]);
  }
  if (joules_source_)
    plan.joules_steps.insert(
        plan.joules_steps.begin(),
        {.name = "the idle row",
         .make = [](const Host& /*host*/) { return std::make_unique<IdleAtRest>(); },
         .trusted = true});
  for (const auto& [name, make] : settings_.custom.reporters)
    plan.reporters.push_back(
        {"the reporter " + printable(name),
         [make, &actors = plan.commons->runtime.system()] { return make(actors); }});
}

} // namespace ergon
