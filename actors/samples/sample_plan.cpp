#include <ergon/actors/samples/sample_plan.hpp>

#include <ergon/sensors/samples/sampler.hpp>
#include <ergon/sensors/tasks/procfs.hpp>

namespace ergon {

namespace {

class SampleStage : public Formula {
public:
  SampleStage(std::shared_ptr<Sampler> sampler, std::chrono::nanoseconds patience)
      : sampler_{std::move(sampler)}, patience_{patience} {}

  void apply(Frame& frame, Diagnostics& diagnostics) override {
    sampler_->deliver(frame, patience_, diagnostics);
  }

private:
  std::shared_ptr<Sampler> sampler_;
  std::chrono::nanoseconds patience_;
};

} // namespace

SamplePlan::SamplePlan(const SampleSettings& settings, const Selection& selection,
                       const Roots& roots, const Topology& topology) {
  Procfs{roots.procfs}.require_live("--samples");
  std::vector<int> cpus;
  cpus.reserve(topology.cpus.size());
  for (const auto& cpu : topology.cpus)
    cpus.push_back(cpu.id);
  sampler_ = std::make_shared<Sampler>(settings, selection, cpus);
}

Roster::Listener SamplePlan::listener() const {
  return [sampler = sampler_](const Process& process) { sampler->place(process); };
}

void SamplePlan::add_to(Plan& plan) const {
  const Recipe<Sensor> sensor{"the sample sensor", [sampler = sampler_] {
                                return std::make_unique<SampleSensor>(sampler);
                              }};
  plan.sensors.push_back(spawn<SensorActor>(plan.commons->runtime, sensor));
  plan.formulas.insert(plan.formulas.begin(),
                       {"the samples", [sampler = sampler_, patience = plan.patience] {
                          return std::make_unique<SampleStage>(sampler, patience);
                        }});
}

} // namespace ergon
