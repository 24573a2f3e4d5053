#include <ergon/sensors/bpf/bpf_backend.hpp>

#include <ergon/sensors/bpf/tracker.hpp>

namespace ergon {

namespace {

class BpfBackend : public Backend {
public:
  BpfBackend(const CountingSetup& setup, Roster& roster, Procfs procfs)
      : setup_{setup}, roster_{roster},
        plan_{setup.events, [](const Event& event) { return event.usage.none(); }, *setup.source},
        programs_{setup, plan_}, slots_{programs_, setup, plan_},
        tracker_{programs_, slots_, roster, std::move(procfs)} {}

  std::string_view name() const override { return "bpf"; }
  bool counts_machine() const override { return true; }
  bpf_object* bpf_programs() const override { return programs_.object(); }
  int descriptor() const override { return programs_.descriptor(); }
  std::vector<const Process*> processes() const override { return tracker_.processes(); }

  Coverage coverage(std::size_t measure) const override {
    if (measure == 0 || setup_.events[measure - 1].usage.any())
      return {true, true};
    const auto event = measure - 1;
    if (plan_.counts(event) && programs_.open_error() != 0)
      return {.problem = explain_open_failure(programs_.open_error())};
    return {plan_.counts(event), plan_.counts(event), plan_.marks(event), plan_.problem(event)};
  }

  void survey(Diagnostics& diagnostics) override {
    tracker_.survey(diagnostics);
    read(Phase::baseline, diagnostics);
  }

  // Records come first, so that the flush already sends each CPU's task to its shared slot.
  void read(Phase phase, Diagnostics& diagnostics) override {
    tracker_.update(diagnostics);
    programs_.flush(tracker_.take_moved() || phase == Phase::last);
    if (const auto missed = programs_.take_stretches_missed(); missed > 0)
      diagnostics.count(Anomaly::switches_missed, missed);
    slots_.collect(roster_.machine(), diagnostics);
  }

private:
  const CountingSetup& setup_;
  Roster& roster_;
  CounterPlan plan_;
  Programs programs_;
  Slots slots_;
  Tracker tracker_;
};

} // namespace

std::unique_ptr<Backend> make_bpf_backend(const CountingSetup& setup, Roster& roster) {
  Procfs procfs{setup.roots.procfs};
  procfs.require_live("the bpf back end");
  return std::make_unique<BpfBackend>(setup, roster, std::move(procfs));
}

} // namespace ergon
