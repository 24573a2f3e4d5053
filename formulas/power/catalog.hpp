#pragma once

#include <ergon/bus/formula.hpp>
#include <ergon/bus/machine.hpp>
#include <ergon/formulas/power/model.hpp>

#include <functional>

namespace ergon {

/// What the user asked of the power figures.
struct PowerSettings {
  std::string formula = "auto"; ///< With a model, "auto" is the formula that it names.
  std::optional<Model> model;
  std::optional<double> carbon_g_per_kwh;
  double pue = 1;
  bool frozen = false; ///< Nothing is learnt. A meter that has no learned model is shared by time.
  bool off = false;    ///< No formula runs, for a caller that wants only the meters' readings.
  std::map<std::string, double> idle_watts; ///< As measured, for devices that the model leaves out.
};

/// What the sensors can give the formulas.
struct PowerInputs {
  Machine machine;
  /// False in a replay: `machine` then describes nothing, except a budget that is `rated`.
  bool machine_known = true;
  std::vector<std::string> metered; ///< "package", "dram", "wall", "gpu0" and so on.
  bool hardware_counters = false;
  bool custom_joules = false; ///< The formula named is a custom one, which adds `joules` later.
};

struct PowerChoice {
  std::string name;
  std::function<std::unique_ptr<Formula>()> make; ///< One formula that adds all power columns.

  /// With custom joules, the formula that adds carbon after them, if carbon is asked for.
  std::function<std::unique_ptr<Formula>()> make_carbon;
};

/// Throws a UsageError for an unknown name, a setting out of range or an input that is missing.
[[nodiscard]] PowerChoice choose_power_formula(const PowerSettings& settings,
                                               const PowerInputs& inputs);

[[nodiscard]] std::vector<std::string> power_formula_names();

} // namespace ergon
