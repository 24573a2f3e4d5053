#include <ergon/sensors/scan/machine_sensor.hpp>

#include <ergon/sensors/counting/frame_rows.hpp>

#include <algorithm>
#include <cerrno>

namespace ergon {

namespace {

bool is_in_proc_stat(const Event& event) {
  return event.usage[usage::cpu_ns] || event.usage[usage::switches];
}

double busy_ns_of(const Cpu& cpu, const CpuTimes& times) {
  const auto found =
      std::ranges::find(times.busy_ns_by_cpu, cpu.id, &std::pair<int, double>::first);
  return found == times.busy_ns_by_cpu.end() ? Figure{}.value : found->second;
}

} // namespace

MachineSensor::MachineSensor(CountingSetup setup)
    : setup_{std::move(setup)}, layout_{setup_.layout()}, file_{setup_.roots.procfs},
      times_{file_.read()},
      plan_{setup_.events, [](const Event& event) { return !is_in_proc_stat(event); },
            *setup_.source} {
  open_counters();
}

void MachineSensor::open_counters() {
  auto cpus = setup_.topology.cpus;
  for (const auto& [id, busy_ns] : times_.value_or(CpuTimes{}).busy_ns_by_cpu)
    if (std::ranges::count(cpus, id, &Cpu::id) == 0)
      cpus.push_back({id, -1});
  counters_.emplace(plan_, *setup_.source, CounterSet::Placement{{-1}, cpus});
}

void MachineSensor::start(MonitorId monitor, const Selection& /*selection*/,
                          Diagnostics& diagnostics) {
  add_to(accounts_, by_monitor_[monitor] = std::make_shared<Account>(Row{}, layout_.size()));
  if (counters_->error() != 0)
    diagnostics.notice("the whole machine's counters are unknown: " +
                       explain_open_failure(counters_->error()));
}

void MachineSensor::stop(MonitorId monitor) {
  std::erase(accounts_, by_monitor_[monitor]);
  by_monitor_.erase(monitor);
}

void MachineSensor::read(const Tick& /*tick*/, Diagnostics& diagnostics) {
  const auto online = [this] { return times_ ? times_->busy_ns_by_cpu.size() : 0; };
  const auto online_before = online();
  read_cpu_times();
  const auto take = [&](std::size_t event, int core, Figure count) {
    note_multiplexing(count, diagnostics);
    credit_count(accounts_, layout_, event + 1, core, count);
  };
  counters_->read(take);
  // The kernel ends a CPU's counters for good when it goes offline, as all but one do in a suspend.
  if (!counters_->stalled() && online() <= online_before)
    return;
  open_counters();
  for (std::size_t event = 0; event < plan_.events(); ++event)
    if (plan_.counts(event))
      take(event, -1, {});
}

void MachineSensor::read_cpu_times() {
  const auto before = std::exchange(times_, file_.read());
  const bool known = before && times_;
  for (std::size_t measure = 0; measure < layout_.measures; ++measure) {
    const auto fields = measure == 0 ? usage::Fields{1} : setup_.events[measure - 1].usage;
    if (fields[usage::switches])
      credit(accounts_, layout_.cell(measure),
             known && times_->switches && before->switches
                 ? Figure{*times_->switches - *before->switches}
                 : Figure{});
    if (!fields[usage::cpu_ns])
      continue;
    credit(accounts_, layout_.cell(measure),
           known ? Figure{times_->busy_ns - before->busy_ns} : Figure{});
    for (const auto& cpu : layout_.cores > 0 ? setup_.topology.cpus : std::vector<Cpu>{}) {

      credit(accounts_, layout_.cell(measure, cpu.core),
             known ? Figure{busy_ns_of(cpu, *times_) - busy_ns_of(cpu, *before)} : Figure{});
    }
  }
}

std::optional<std::size_t> MachineSensor::cell_of(const Column& column) const {
  if (column.section == Section::field && column.name == columns::cpu_seconds)
    return layout_.cell(0, column.core);
  const auto event = std::ranges::find(setup_.events, column.name, &Event::name);
  if (column.section != Section::counter || event == setup_.events.end())
    return std::nullopt;
  const auto position = static_cast<std::size_t>(event - setup_.events.begin());
  const bool counted = is_in_proc_stat(*event) ? event->usage[usage::cpu_ns] || column.whole()
                                               : plan_.counts(position) && counters_->error() == 0;
  return counted ? std::optional{layout_.cell(position + 1, column.core)} : std::nullopt;
}

void MachineSensor::fill(MonitorId monitor, Frame& frame, Diagnostics& /*diagnostics*/) {
  auto& account = *by_monitor_.at(monitor);
  for (auto& [column, figures] : frame.series()) {
    const auto cell = cell_of(*column);
    if (!cell)
      continue;
    const double unit = column->section == Section::field ? 1e9 : 1;
    const auto taken = account.take(*cell);
    figures[machine_row] = {taken.value / unit, taken.marks};
    complete_machine_rows(figures);
    // /proc/stat moves in steps, so what the machine was raised by is taken from its next one.
    if (taken.known() && frame.tick.phase != Phase::baseline)
      account.credit(*cell, {taken.value - figures[machine_row].value * unit});
  }
}

} // namespace ergon
