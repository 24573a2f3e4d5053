#pragma once

#include <ergon/actors/plan.hpp>
#include <ergon/sensors/samples/sample_settings.hpp>
#include <ergon/sensors/tasks/roster.hpp>

namespace ergon {

class Sampler;

/// What sampling adds to a monitor: a sensor after the counter sensor, and a first formula stage,
/// where frames wait for their samples while the ticks go on.
class SamplePlan {
public:
  /// Throws an Error with the remedy if the targets cannot be sampled.
  SamplePlan(const SampleSettings& settings, const Selection& selection, const Roots& roots,
             const Topology& topology);

  /// What the monitor's counter sensor must tell of each process.
  [[nodiscard]] Roster::Listener listener() const;

  /// Call once the plan has its other sensors and formulas.
  void add_to(Plan& plan) const;

private:
  std::shared_ptr<Sampler> sampler_;
};

} // namespace ergon
