#include <ergon/sensors/counting/counter_sensor.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/bus/text.hpp>
#include <ergon/sensors/bpf/bpf_backend.hpp>
#include <ergon/sensors/counting/frame_rows.hpp>
#include <ergon/sensors/scan/scan_backend.hpp>

#include <algorithm>
#include <fmt/format.h>
#include <set>

namespace ergon {

namespace {

std::unique_ptr<Backend> make_backend(std::string_view name, const CountingSetup& setup,
                                      Roster& roster) {
  if (name == "bpf")
    return make_bpf_backend(setup, roster);
  if (name == "perf")
    return make_perf_backend(setup, roster);
  if (name == "procfs")
    return make_procfs_backend(setup, roster);
  if (name != "auto")
    reject_name("back end", name, CounterSensor::backend_names());
  for (const auto* better : {"bpf", "perf"}) {
    try {
      return make_backend(better, setup, roster);
    } catch (const UsageError&) {
      throw;
    } catch (const Error&) {
      continue; // `ergon doctor` says why it is not to be had.
    }
  }
  return make_procfs_backend(setup, roster);
}

ColumnPtr make_counting_column(const CountingSetup& setup, std::size_t measure, int core) {
  if (measure == 0)
    return make_column({Section::field, std::string{columns::cpu_seconds}, "s", Total::sum, core});
  return make_column({Section::counter, setup.events[measure - 1].name, "", Total::sum, core});
}

std::string waiting_for(const Row& target) {
  const auto name = printable(target.name);
  switch (target.kind) {
  case Kind::app: return fmt::format("no process is called '{}' yet; waiting for one", name);
  case Kind::match: return fmt::format("no command line matches '{}' yet; waiting for one", name);
  case Kind::pid:
  case Kind::command: return fmt::format("the process '{}' has ended", name);
  default:
    return fmt::format("the {} '{}' has no process yet; waiting for one", to_string(target.kind),
                       name);
  }
}

} // namespace

CounterSensor::CounterSensor(CountingSetup setup, std::string_view backend)
    : setup_{std::move(setup)}, layout_{setup_.layout()},
      roster_{setup_.roots.procfs, setup_.containers, layout_.size(), setup_.on_placed},
      backend_{make_backend(backend, setup_, roster_)},
      processes_{make_column({Section::reading, std::string{columns::processes}, "", Total::max})},
      half_blind_{backend_->is_half_blind()} {
  make_outputs();
}

std::vector<std::string> CounterSensor::backend_names() {
  return {"auto", "bpf", "perf", "procfs"};
}

void CounterSensor::make_outputs() {
  for (int core = -1; core < layout_.cores; ++core) {
    for (std::size_t measure = 0; measure < layout_.measures; ++measure) {
      const auto coverage = backend_->coverage(measure);
      outputs_.push_back({make_counting_column(setup_, measure, core),
                          core < 0 ? coverage.whole : coverage.per_core, coverage.marks});
    }
  }
}

void CounterSensor::start(MonitorId monitor, const Selection& selection, Diagnostics& diagnostics) {
  auto& watch = roster_.add(monitor, selection);
  try {
    backend_->survey(diagnostics);
    watch.matcher().seal();
  } catch (...) {
    stop(monitor);
    throw;
  }
  tell_of_gaps(diagnostics);
  tell_of_empty_targets(watch, diagnostics);
}

void CounterSensor::tell_of_gaps(Diagnostics& diagnostics) const {
  for (std::size_t measure = 1; measure < layout_.measures; ++measure)
    if (const auto coverage = backend_->coverage(measure); !coverage.whole)
      diagnostics.notice(fmt::format("{} is not counted: {}",
                                     printable(setup_.events[measure - 1].name), coverage.problem));
  if (setup_.per_core && backend_->name() == "procfs")
    diagnostics.notice("the procfs back end has no figures by core; see `ergon doctor`");
  if (half_blind_)
    diagnostics.notice("/proc hides other users' processes, so a target with none in sight is "
                       "unknown; run with sudo to see them all");
}

void CounterSensor::tell_of_empty_targets(const Watch& watch, Diagnostics& diagnostics) {
  constexpr std::size_t most_named = 10;
  const auto targets = watch.empty_targets();
  for (const auto& target : std::span{targets}.first(std::min(targets.size(), most_named))) {
    std::set<std::string> present;
    for (const auto* process : backend_->processes())
      for (auto& name : roster_.workloads().names_for(target.kind, *process->identity, diagnostics))
        present.insert(printable(name));
    const auto near = near_names(target.name, std::vector(present.begin(), present.end()), 3);
    diagnostics.notice(
        waiting_for(target) +
        (near.empty() ? "" : fmt::format(". Did you mean '{}'?", fmt::join(near, "' or '"))));
  }
  if (targets.size() > most_named)
    diagnostics.notice(fmt::format("waiting for {} more targets", targets.size() - most_named));
}

void CounterSensor::stop(MonitorId monitor) {
  roster_.remove(monitor);
  backend_->forget_stopped();
  needs_survey_ = true;
}

void CounterSensor::read(const Tick& tick, Diagnostics& diagnostics) {
  backend_->read(tick.phase, diagnostics);
  if (std::exchange(needs_survey_, false))
    backend_->survey(diagnostics);
}

void CounterSensor::fill(MonitorId monitor, Frame& frame, Diagnostics& /*diagnostics*/) {
  auto& watch = roster_.watch(monitor);
  frame.set_rows(watch.rows());
  for (std::size_t cell = 0; cell < outputs_.size(); ++cell) {
    const auto figures = frame.add(outputs_[cell].column);
    if (outputs_[cell].covered)
      fill_cell(watch, cell, figures);
  }
  const auto processes = frame.add(processes_);
  for (std::size_t row = targets_row; row < processes.size(); ++row)
    if (const auto& account = watch.accounts()[row])
      processes[row] = {static_cast<double>(account->processes())};
  fold_process_amounts(*backend_, watch, frame);
}

void CounterSensor::fill_cell(const Watch& watch, std::size_t cell,
                              std::span<Figure> figures) const {
  const double unit = cell % layout_.measures == 0 ? 1e9 : 1;
  for (std::size_t row = 0; row < figures.size(); ++row) {
    const auto& account = watch.accounts()[row];
    if (!account || (half_blind_ && !account->active()))
      continue;
    const auto taken = account->take(cell);
    figures[row] = {taken.value / unit, taken.marks | outputs_[cell].marks};
  }
  if (!backend_->counts_machine() || !watch.selection().machine)
    figures[machine_row] = {};
  complete_machine_rows(figures);
}

} // namespace ergon
