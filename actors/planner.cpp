#include <ergon/actors/planner.hpp>

#include <ergon/actors/plugins/custom_plan.hpp>
#include <ergon/actors/samples/sample_plan.hpp>
#include <ergon/bus/text.hpp>
#include <ergon/formulas/threads/thread_times.hpp>
#include <ergon/sensors/counting/counter_sensor.hpp>
#include <ergon/sensors/events/counter_plan.hpp>
#include <ergon/sensors/sched/sched_source.hpp>
#include <ergon/sensors/system/files.hpp>
#include <ergon/sensors/system/machine.hpp>
#include <ergon/sensors/tasks/procfs.hpp>

#include <algorithm>
#include <fmt/format.h>
#include <set>

namespace ergon {

namespace {

void add_needs(Needs& all, const Needs& more) {
  all.events.insert(all.events.end(), more.events.begin(), more.events.end());
  all.per_core = all.per_core || more.per_core;
  all.machine = all.machine || more.machine;
  all.frequency = all.frequency || more.frequency;
}

template <class Item>
std::vector<Item> without_repeats(const std::vector<Item>& items) {
  std::set<Item> seen;
  std::vector<Item> distinct;
  std::ranges::copy_if(items, std::back_inserter(distinct),
                       [&](const Item& item) { return seen.insert(item).second; });
  return distinct;
}

bool can_count(const std::string& name, const Roots& roots) {
  try {
    const std::array events{resolve_event(name, roots)};
    return CounterPlan{events, [](const Event&) { return true; }, *CounterSource::kernel()}.counts(
        0);
  } catch (const UsageError&) {
    return false;
  }
}

void require_process(int pid, const Roots& roots) {
  const auto folder = roots.procfs / std::to_string(pid);
  if (pid <= 0 || !read_file(folder / "stat"))
    throw Error{fmt::format("there is no process with the pid {}", pid)};
  if (const int process = Procfs{roots.procfs}.process_of(pid).value_or(pid); process != pid)
    throw UsageError{fmt::format("{} is a thread; the pid of its process is {}", pid, process)};
}

} // namespace

Planner::Planner(MeterSettings settings)
    : settings_{std::move(settings)},
      machine_{describe_machine(settings_.roots, settings_.tdp_watts)} {
  if (const auto names = CounterSensor::backend_names();
      std::ranges::count(names, settings_.backend) == 0)
    reject_name("back end", settings_.backend, names);
  if (settings_.on_self_profile)
    commons_->self_profile.emplace(commons_->runtime, settings_.on_self_profile);
}

Plan Planner::plan_results(MonitorSettings& settings, PowerInputs inputs,
                           const Frame& first) const {
  CustomPlan custom{settings, inputs, first, settings_.roots};
  inputs.custom_joules = custom.gives_joules();
  const auto power = choose_power_formula(settings.power, inputs);
  Plan plan{.commons = commons_,
            .formulas = std::move(settings.formulas),
            .aggregator = std::move(settings.aggregator),
            .reporters = std::move(settings.reporters),
            .about = {.formula = power.name},
            .on_notice = std::move(settings.on_notice),
            .on_end = std::move(settings.on_end),
            .patience = settings.patience};
  custom.add_steps(power, plan);
  if (settings.threads)
    plan.formulas.insert(plan.formulas.begin(),
                         {"the thread states", [] { return std::make_unique<ThreadTimes>(); }});
  plan.formulas.insert(plan.formulas.begin(), {"the formula " + power.name, power.make});
  return plan;
}

Selection Planner::select(const MonitorSettings& settings) const {
  if (settings.targets.empty() && settings.by == Split::none)
    throw UsageError{"nothing to measure: name an application, or give --pid, --cgroup, "
                     "--container, --match, --all or --by"};
  for (const auto& target : settings.targets)
    if (target.kind == Kind::pid || target.kind == Kind::command)
      require_process(target.pid, settings_.roots);
  return {without_repeats(settings.targets), settings.children, settings.by, false,
          settings.threads};
}

std::vector<std::string> Planner::choose_events(const MonitorSettings& settings, const Needs& needs,
                                                bool hardware) const {
  constexpr std::size_t most_events = 64;
  auto events = settings.events.value_or(default_events(hardware));
  events.insert(events.end(), needs.events.begin(), needs.events.end());
  std::ranges::copy_if(settings.reporter_needs.events, std::back_inserter(events),
                       [&](const std::string& name) { return can_count(name, settings_.roots); });
  events = without_repeats(events);
  if (events.size() > most_events)
    throw UsageError{
        fmt::format("{} events are too many; the limit is {}", events.size(), most_events)};
  return events;
}

bool Planner::can_follow_threads() {
  try {
    return make_perf_sched_source(std::array{machine_.topology.cpus.at(0).id}) != nullptr;
  } catch (const Error&) {
    const std::lock_guard lock{mutex_};
    return sensors_.counters({}, false).facts.at(0) == "bpf";
  }
}

Plan Planner::plan_live(MonitorSettings settings) {
  check_period(settings.period);
  if (settings.duration.count() < 0)
    throw UsageError{"the duration cannot be negative"};
  if (settings.probe && settings.samples)
    throw UsageError{"exact calls and samples cannot be taken together; choose one"};
  settings.threads = settings.threads || (settings.probe && can_follow_threads());
  auto selection = select(settings);
  const std::lock_guard lock{mutex_};
  const bool hardware = settings_.backend != "procfs" && has_hardware_counters(settings_.roots);
  const auto energy = sensors_.energy();
  auto plan = plan_results(settings, {machine_, true, energy.facts, hardware}, {});

  auto needs = settings.reporter_needs;
  needs.events.clear();
  for (const auto& formula : plan.formulas)
    add_needs(needs, formula.make()->needs());
  for (const auto* steps : {&plan.joules_steps, &plan.custom_steps})
    for (const auto& step : *steps)
      add_needs(needs, step.needs);
  const auto events = choose_events(settings, needs, hardware);
  const bool per_core = settings.per_core || needs.per_core;
  std::optional<SamplePlan> samples;
  if (settings.samples)
    samples.emplace(*settings.samples, selection, settings_.roots, machine_.topology);
  const auto counters = settings.threads || samples
                            ? sensors_.own_counters(events, per_core, settings.threads,
                                                    samples ? samples->listener() : nullptr)
                            : sensors_.counters(events, per_core);

  plan.about.backend = counters.facts.at(0);
  plan.about.guest = machine_.guest;
  plan.about.shows_machine =
      selection.targets.empty() ||
      std::ranges::count(selection.targets, Kind::machine, &Target::kind) > 0;
  selection.machine = needs.machine || plan.about.shows_machine;
  const bool machine_sensor = selection.machine && plan.about.backend != "bpf";
  // The energy sensor comes first, because the counter sensor sorts its processes into rows.
  plan.sensors = {energy.actor, counters.actor,
                  machine_sensor ? sensors_.whole_machine(events, per_core).actor : nullptr,
                  needs.frequency ? sensors_.frequency().actor : nullptr};
  std::erase(plan.sensors, nullptr);
  if (settings.probe)
    plan.sensors.push_back(sensors_.calls(*settings.probe));
  if (samples)
    samples->add_to(plan);
  plan.selection = std::move(selection);
  plan.period = settings.period;
  plan.duration = settings.duration;
  plan.steady_stamps = settings.steady_stamps;
  return plan;
}

Plan Planner::plan_replay(MonitorSettings settings, const Frame& first, bool guest,
                          const Machine* recorded) {
  PowerInputs inputs{machine_, false};
  // This machine's own limits say nothing of the one that was recorded.
  inputs.machine.budget.rated = settings_.tdp_watts.has_value();
  if (recorded != nullptr)
    inputs = {*recorded, true};
  if (settings_.tdp_watts)
    inputs.machine.budget = machine_.budget;
  for (const auto& [column, figures] : first.series()) {
    constexpr std::string_view suffix = "_joules";
    const auto& name = column->name;
    if (column->section == Section::reading && column->whole() && name.ends_with(suffix))
      inputs.metered.push_back(name.substr(0, name.size() - suffix.size()));
    if (column->section == Section::counter && figures[targets_row].known())
      inputs.hardware_counters = inputs.hardware_counters || !is_kernel_event(name);
  }
  auto plan = plan_results(settings, inputs, first);
  plan.about = {"replay", plan.about.formula, guest, true};
  return plan;
}

} // namespace ergon
