#include <ergon/formulas/power/catalog.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/bus/text.hpp>
#include <ergon/formulas/power/carbon.hpp>
#include <ergon/formulas/power/cpu_time.hpp>
#include <ergon/formulas/power/cycles.hpp>
#include <ergon/formulas/power/disk.hpp>
#include <ergon/formulas/power/dvfs.hpp>
#include <ergon/formulas/power/gpu.hpp>
#include <ergon/formulas/power/linear.hpp>
#include <ergon/formulas/power/metered.hpp>
#include <ergon/formulas/power/sequence.hpp>

#include <fmt/format.h>

namespace ergon {

namespace {

void check_setting(std::string_view option, double value, double least, double most) {
  if (std::isnan(value) || value < least || value > most)
    throw UsageError{
        fmt::format("{} must be from {:g} to {:g}, not {:g}", option, least, most, value)};
}

/// Puts together the formulas for one set of settings and inputs.
class PowerPlan {
public:
  PowerPlan(const PowerSettings& settings, PowerInputs inputs)
      : settings_{settings}, inputs_{std::move(inputs)}, model_{settings.model.value_or(Model{})},
        asked_{settings.formula == "auto" ? model_.formula : settings.formula} {}

  [[nodiscard]] std::string name() const;
  void check_settings() const;
  [[nodiscard]] std::unique_ptr<Formula> make() const;
  [[nodiscard]] bool wants_carbon() const {
    return settings_.carbon_g_per_kwh || settings_.pue != 1;
  }
  [[nodiscard]] std::unique_ptr<Formula> make_carbon() const;

private:
  /// What a fully busy machine is taken to draw.
  struct Rating {
    double watts;
    double threads;
    std::string origin;
  };

  [[nodiscard]] bool metered(std::string_view device) const {
    return std::ranges::count(inputs_.metered, device) > 0;
  }
  [[nodiscard]] bool modelled(std::string_view device) const {
    return learns() && model_.learned.contains(std::string{device});
  }
  [[nodiscard]] bool learns() const { return asked_ == "auto" || asked_ == "learned"; }
  [[nodiscard]] bool shares() const { return name() == "learned" || name() == "share"; }
  [[nodiscard]] bool budget_known() const {
    return inputs_.machine_known || inputs_.machine.budget.rated;
  }
  [[nodiscard]] std::string_view guest_note() const {
    return inputs_.machine_known && inputs_.machine.guest
               ? "; this is a virtual machine, so the figures are a guest's"
               : "";
  }

  [[noreturn]] void lack(std::string_view what) const {
    throw UsageError{fmt::format("the formula {} needs {}", name(), what)};
  }

  [[nodiscard]] std::vector<std::string> shared_devices() const;
  [[nodiscard]] std::vector<std::string> gpus() const;
  [[nodiscard]] std::optional<Rating> rating() const;
  [[nodiscard]] std::unique_ptr<Formula> estimate() const;
  void add_rated(FormulaSequence& all) const;
  void add_counted(FormulaSequence& all) const;
  void add_package_model(FormulaSequence& all) const;
  void add_shared(FormulaSequence& all, const std::string& device, bool main) const;

  PowerSettings settings_;
  PowerInputs inputs_;
  Model model_;
  std::string asked_;
};

std::string PowerPlan::name() const {
  if (asked_ != "auto")
    return asked_;
  if (!model_.volts_by_mhz.empty())
    return "dvfs";
  if (!model_.joules_per_event.empty())
    return "linear";
  if (model_.cycles)
    return "cycles";
  if (metered(package_device) || modelled(package_device))
    return settings_.frozen && !modelled(package_device) ? "share" : "learned";
  return model_.tdp_watts ? "tdp" : "estimate";
}

void PowerPlan::check_settings() const {
  if (const auto names = power_formula_names();
      !inputs_.custom_joules && std::ranges::count(names, asked_) == 0)
    reject_name("formula", asked_, names);
  check_setting("--pue", settings_.pue, 1, 10);
  if (settings_.carbon_g_per_kwh)
    check_setting("--carbon-intensity", *settings_.carbon_g_per_kwh, 0, 5000);
  if (const auto& budget = inputs_.machine.budget; budget.rated)
    check_setting("--tdp", budget.max_watts, std::max(budget.idle_watts.value_or(0), 0.01), 1e5);
  if (settings_.frozen && name() == "learned" && model_.learned.empty())
    throw UsageError{"here the formula learned may not learn as it goes, so it needs --model FILE, "
                     "as `ergon calibrate` writes it"};
}

/// The devices that a MeteredFormula serves, the main one first.
std::vector<std::string> PowerPlan::shared_devices() const {
  std::vector<std::string> devices;
  for (const auto device : learnable_devices)
    if ((metered(device) || modelled(device)) && (device != package_device || shares()))
      devices.emplace_back(device);
  if (shares() && devices.empty())
    lack(fmt::format("a meter, and there is none: give --meter package=SOURCE{}, or see "
                     "`ergon doctor` for RAPL",
                     learns() ? " or a --model from `ergon calibrate`" : ""));
  return devices;
}

std::optional<PowerPlan::Rating> PowerPlan::rating() const {
  const auto& machine = inputs_.machine;
  Rating rating{budget_known() ? machine.budget.max_watts : 0,
                model_.hardware_threads.value_or(machine.topology.cpus.size()),
                machine.budget.origin};
  if (model_.tdp_watts && rating.origin != "--tdp")
    rating = {*model_.tdp_watts, rating.threads, "the model file"};
  if (!inputs_.machine_known && !model_.hardware_threads)
    rating.origin += "; the threads are this machine's, unless a --model gives hardware_threads";
  const bool threads_known = model_.hardware_threads || budget_known();
  if (rating.watts <= 0 || rating.threads <= 0 || !threads_known)
    return std::nullopt;
  return rating;
}

std::unique_ptr<Formula> PowerPlan::estimate() const {
  auto formula = std::make_unique<FormulaSequence>();
  const auto rated = rating();
  if (!rated) {
    formula->announce("joules are unknown where no meter read them, since nothing says what that "
                      "machine draws: give --tdp WATTS or --model FILE");
    formula->add(std::make_unique<CpuTimeFormula>(NAN, std::nullopt));
    return formula;
  }
  const bool idle_is_another_meters = shares() && shared_devices().front() != package_device;
  auto idle = idle_is_another_meters ? std::nullopt : model_.range.idle_watts;
  if (!idle && !model_.tdp_watts)
    idle = inputs_.machine.budget.idle_watts;
  if (idle > rated->watts)
    lack(fmt::format("idle_watts of at most the {:g} W of full load, not {:g}", rated->watts,
                     *idle));
  formula->announce(fmt::format(
      "joules are estimated from CPU time (formula estimate), assuming {}{:.4g} W with all {:g} "
      "hardware threads busy ({}){}",
      idle ? fmt::format("{:.4g} W idle and ", *idle) : "", rated->watts, rated->threads,
      rated->origin, guest_note()));
  formula->add(
      std::make_unique<CpuTimeFormula>((rated->watts - idle.value_or(0)) / rated->threads, idle));
  return formula;
}

void PowerPlan::add_rated(FormulaSequence& all) const {
  const auto rated = rating();
  if (!rated)
    lack("--tdp WATTS, or a --model with tdp_watts and hardware_threads");
  const double watts_per_thread = rated->watts * model_.tdp_factor / rated->threads;
  if (name() == "tdp")
    all.add(std::make_unique<CpuTimeFormula>(watts_per_thread, model_.range.idle_watts));
  else if (model_.volts_by_mhz.empty())
    lack("a --model with \"frequencies\", such as conf/dvfs.json");
  else
    all.add(std::make_unique<DvfsFormula>(watts_per_thread, model_.volts_by_mhz,
                                          model_.range.idle_watts));
  all.announce(fmt::format("joules are estimated by the formula {}, assuming {:g} times {:.4g} W "
                           "with all {:g} hardware threads busy ({}){}",
                           name(), model_.tdp_factor, rated->watts, rated->threads, rated->origin,
                           guest_note()));
}

void PowerPlan::add_counted(FormulaSequence& all) const {
  if (name() == "linear" && !model_.joules_per_event.empty())
    all.add(std::make_unique<LinearFormula>(model_.joules_per_event, model_.range));
  else if (name() == "cycles" && model_.cycles)
    all.add(std::make_unique<CyclesFormula>(*model_.cycles, model_.range));
  else
    lack(fmt::format("a --model with its coefficients, such as conf/{}.json", name()));
  all.announce(fmt::format("joules are estimated by the formula {}, from the model file{}", name(),
                           guest_note()));
  if (inputs_.machine.budget.origin == "--tdp")
    all.announce(
        fmt::format("the formula {} does not use --tdp; tdp, dvfs and estimate do", name()));
}

void PowerPlan::add_package_model(FormulaSequence& all) const {
  if (name() == "tdp" || name() == "dvfs")
    add_rated(all);
  else if (name() == "linear" || name() == "cycles")
    add_counted(all);
  else
    all.add(estimate());
  if (metered(package_device))
    all.announce(fmt::format(
        "the formula {} does not use the package's meter; learned and share do", name()));
}

void PowerPlan::add_shared(FormulaSequence& all, const std::string& device, bool main) const {
  const bool package = device == package_device;
  MeteredSettings shared{.device = device,
                         .by_time = !learns() || (settings_.frozen && !modelled(device))};
  shared.learner.frozen = settings_.frozen;
  if (modelled(device))
    shared.learner.start = model_.learned.at(device);
  else if (settings_.idle_watts.contains(device))
    shared.idle_watts = settings_.idle_watts.at(device);
  if (!shared.by_time)
    shared.requested = modelled(device) ? shared.learner.start->uses : all_signals;
  if (inputs_.machine_known && !inputs_.hardware_counters)
    shared.requested &= ~counter_signals;
  shared.learner.corrected = main && name() == "learned";
  if (package && inputs_.machine.budget.rated && !modelled(device))
    shared.learner.rated_watts = inputs_.machine.budget.max_watts;
  if (main && shares() && model_.range.idle_watts)
    shared.idle_watts = model_.range.idle_watts;
  all.add(std::make_unique<MeteredFormula>(shared, package ? estimate() : nullptr));

  if (!main)
    return;
  const auto field = energy_field_name(device);
  if (!metered(device))
    all.announce(fmt::format("{} are estimated by the model file's learned weights, as there is no "
                             "{} meter{}",
                             field, device, guest_note()));
  else if (shared.by_time)
    all.announce(fmt::format("{} are shares of the {} meter's reading above idle, by CPU time "
                             "(formula share){}",
                             field, device, guest_note()));
  else
    all.announce(fmt::format(
        "{} are shares of the {} meter's reading above idle, by a model of {} (formula learned){}",
        field, device,
        inputs_.hardware_counters ? "hardware counters" : "CPU time, as there are no counters",
        guest_note()));
}

std::vector<std::string> PowerPlan::gpus() const {
  auto devices = inputs_.metered;
  std::erase_if(devices, [](const auto& device) {
    return std::ranges::count(learnable_devices, device) > 0;
  });
  return devices;
}

std::unique_ptr<Formula> PowerPlan::make() const {
  auto all = std::make_unique<FormulaSequence>();
  const auto devices = shared_devices();
  for (const auto& device : devices)
    add_shared(*all, device, device == devices.front());
  if (inputs_.custom_joules)
    all->announce(
        fmt::format("joules are estimated by the custom formula {}{}", name(), guest_note()));
  else if (devices.empty() || devices.front() != package_device)
    add_package_model(*all);
  for (const auto& device : gpus())
    all->add(std::make_unique<GpuFormula>(device));
  if (model_.disk && !metered("disk"))
    all->add(std::make_unique<DiskFormula>(*model_.disk));
  if (wants_carbon() && !inputs_.custom_joules)
    all->add(make_carbon());
  return all;
}

std::unique_ptr<Formula> PowerPlan::make_carbon() const {
  auto devices = shared_devices();
  if (devices.empty() || devices.front() != package_device)
    devices.emplace(devices.begin(), package_device);
  std::ranges::copy(gpus(), std::back_inserter(devices));
  if (model_.disk && !metered("disk"))
    devices.emplace_back("disk");
  return std::make_unique<CarbonFormula>(devices, settings_.carbon_g_per_kwh, settings_.pue);
}

} // namespace

PowerChoice choose_power_formula(const PowerSettings& settings, const PowerInputs& inputs) {
  if (settings.off)
    return {"none", [] { return std::make_unique<FormulaSequence>(); }};
  const PowerPlan plan{settings, inputs};
  plan.check_settings();
  // Making one now reports what is missing before a monitor starts.
  std::ignore = plan.make();
  PowerChoice choice{plan.name(), [plan] { return plan.make(); }};
  if (inputs.custom_joules && plan.wants_carbon())
    choice.make_carbon = [plan] { return plan.make_carbon(); };
  return choice;
}

std::vector<std::string> power_formula_names() {
  return {"auto", "learned", "share", "estimate", "tdp", "dvfs", "linear", "cycles"};
}

} // namespace ergon
