#pragma once

#include <ergon/actors/plan.hpp>
#include <ergon/actors/settings.hpp>

namespace ergon {

/// Turns a monitor's Extensions into steps, each after those whose values it consumes.
class CustomPlan {
public:
  /// `first` is a replay's first frame. Throws a UsageError for a faulty name or expression.
  CustomPlan(const MonitorSettings& settings, const PowerInputs& inputs, const Frame& first,
             Roots roots);

  /// Whether the power formula that the settings name is a custom one.
  [[nodiscard]] bool gives_joules() const { return joules_source_.has_value(); }

  /// Throws a UsageError for a cycle or an unknown input.
  void add_steps(const PowerChoice& power, Plan& plan);

private:
  void add(const Declaration& declaration, CustomStep step);
  void add_sensor(const CustomSensor& sensor);
  void add_expressions();
  void find_joules_source();
  void add_joules(const PowerChoice& power);
  void connect(std::size_t formula);

  [[nodiscard]] bool is_event(const std::string& name) const;

  const MonitorSettings& settings_;
  bool live_;
  Roots roots_;
  std::vector<std::string> fields_;
  std::vector<std::string> recorded_events_;
  std::vector<Declaration> declarations_;
  std::vector<CustomStep> steps_; ///< One for each declaration.
  std::optional<std::size_t> joules_source_;
};

} // namespace ergon
