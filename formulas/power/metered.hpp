#pragma once

#include <ergon/formulas/learning/learner.hpp>
#include <ergon/formulas/power/energy.hpp>

namespace ergon {

struct MeteredSettings {
  std::string device;
  Signals requested; ///< What to ask the sensors for. Others are used if they are there.
  LearnerSettings learner;
  bool by_time = false;             ///< Shares by CPU time, and learns only the idle power.
  std::optional<double> idle_watts; ///< Replaces the idle power that is learned.
};

/// The formulas `learned` and `share`, for one device. Shares its meter's reading by the price of
/// each row's events. Without a reading it shares the model's prediction, as an estimate.
class MeteredFormula : public Formula {
public:
  /// `fallback`, which may be null, fills the same column while there is neither.
  MeteredFormula(const MeteredSettings& settings, std::unique_ptr<Formula> fallback);

  [[nodiscard]] Needs needs() const override { return needs_of(settings_.requested); }
  void apply(Frame& frame, Diagnostics& diagnostics) override;

private:
  [[nodiscard]] Load load_of(std::size_t row) const;
  [[nodiscard]] PerEvent prices(const Load& load) const;
  [[nodiscard]] double idle_joules(const Load& load, double total_joules, double seconds) const;
  void share(Frame& frame, std::size_t whole, Figure total);
  void fall_back(Frame& frame, Diagnostics& diagnostics);

  MeteredSettings settings_;
  std::unique_ptr<Formula> fallback_;
  ColumnPtr column_;
  ColumnPtr prediction_column_;
  std::string reading_;
  Activity activity_;
  Learner learner_;
  bool fell_back_ = false;
};

} // namespace ergon
