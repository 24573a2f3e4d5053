#include <ergon/sensors/scan/scan_backend.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/sensors/scan/task_counters.hpp>

#include <cerrno>

namespace ergon {

namespace {

bool is_in_procfs(const Event& event) {
  return event.usage.any() && !event.usage[usage::switches];
}

bool is_not_for_perf(const Event& event) {
  return event.usage.any() && !TaskCounters::counts(event);
}

class ScanBackend : public Backend {
public:
  ScanBackend(const CountingSetup& setup, Roster& roster, bool with_perf)
      : ledger_{setup, with_perf ? is_not_for_perf : is_in_procfs},
        scanner_{setup.roots.procfs, roster,
                 ledger_.fields()[usage::minor_faults] || ledger_.fields()[usage::major_faults],
                 ledger_.fields()[usage::read_bytes] || ledger_.fields()[usage::write_bytes]} {
    if (with_perf)
      counters_.emplace(setup, scanner_, ledger_);
  }

  std::string_view name() const override { return counters_ ? "perf" : "procfs"; }
  bool is_half_blind() const override { return scanner_.procfs().hides_processes(); }

  Coverage coverage(std::size_t measure) const override {
    if (ledger_.covers(measure))
      return {true, measure == 0 && counters_ && counters_->times_cores()};
    if (!counters_)
      return {.problem = "the procfs back end has no such counter; see `ergon doctor`"};
    const auto& plan = counters_->plan();
    const auto event = measure - 1;
    return {plan.counts(event), plan.counts(event), plan.marks(event), plan.problem(event)};
  }

  void survey(Diagnostics& diagnostics) override { step(true, true, diagnostics); }

  void forget_stopped() override {
    if (counters_)
      counters_->forget_closed_rows();
  }

  void read(Phase phase, Diagnostics& diagnostics) override {
    step(phase == Phase::last, false, diagnostics);
  }

  std::vector<const Process*> processes() const override {
    std::vector<const Process*> all;
    for (const auto& process : scanner_.processes())
      all.push_back(process.get());
    return all;
  }

private:
  void step(bool everything, bool surveying, Diagnostics& diagnostics) {
    using Depth = ProcessScanner::Depth;
    scanner_.scan(surveying ? Depth::all : everything ? Depth::last : Depth::due, diagnostics);
    if (counters_)
      counters_->inherit();
    ledger_.settle(scanner_.processes(), diagnostics);
    scanner_.forget_gone();
    if (!counters_)
      return;
    counters_->read(everything, diagnostics);
    counters_->cover(surveying, diagnostics);
  }

  UsageLedger ledger_;
  ProcessScanner scanner_;
  std::optional<TaskCounters> counters_;
};

} // namespace

std::unique_ptr<Backend> make_procfs_backend(const CountingSetup& setup, Roster& roster) {
  return std::make_unique<ScanBackend>(setup, roster, false);
}

std::unique_ptr<Backend> make_perf_backend(const CountingSetup& setup, Roster& roster) {
  const perf_event_attr least{.type = PERF_TYPE_SOFTWARE,
                              .config = PERF_COUNT_SW_TASK_CLOCK,
                              .exclude_kernel = 1,
                              .exclude_hv = 1};
  if (const int error = setup.source->probe(least); error != 0)
    throw Error{"the perf back end is not available: " + explain_open_failure(error)};
  if (setup.source == CounterSource::kernel())
    Procfs{setup.roots.procfs}.require_live("the perf back end");
  return std::make_unique<ScanBackend>(setup, roster, true);
}

} // namespace ergon
