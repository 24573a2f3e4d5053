#include <ergon/actors/checkup.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/sensors/counting/counter_sensor.hpp>
#include <ergon/sensors/energy/energy_sensor.hpp>
#include <ergon/sensors/events/counter_plan.hpp>
#include <ergon/sensors/system/files.hpp>
#include <ergon/sensors/system/machine.hpp>

#include <algorithm>
#include <fmt/format.h>

namespace ergon {

namespace {

std::vector<std::string> paranoid_remedy(int level) {
  return {fmt::format("echo kernel.perf_event_paranoid={} | sudo tee /etc/sysctl.d/60-ergon.conf",
                      level),
          "sudo sysctl --system"};
}

CounterPlan plan_of(const Event& event) {
  return {std::span{&event, 1}, [](const Event&) { return true; }, *CounterSource::kernel()};
}

Finding try_backend(const CountingSetup& setup, const std::string& name, std::string virtue,
                    const std::vector<std::string>& remedy) {
  try {
    const CounterSensor sensor{setup, name};
    return {name + " back end", true, std::move(virtue)};
  } catch (const UsageError&) {
    throw;
  } catch (const Error& error) {
    std::string reason = error.what();
    const bool privilege = reason.find("not permitted") != std::string::npos;
    reason.erase(std::min(reason.find("; run with sudo"), reason.size()));
    return {name + " back end", false, reason, privilege ? remedy : decltype(remedy){}};
  }
}

void examine_counters(const Roots& roots, bool guest, std::vector<Finding>& findings) {
  const auto paranoid = read_number<int>(roots.procfs / "sys/kernel/perf_event_paranoid");
  const auto level = paranoid ? fmt::format(" (perf_event_paranoid is {})", *paranoid) : "";
  const bool perf = plan_of(resolve_event("page-faults", roots)).counts(0);
  if (plan_of(resolve_event("cpu-migrations", roots)).counts(0))
    findings.push_back({"kernel mode", true, "perf counters include it"});
  else
    findings.push_back({"kernel mode", false,
                        "perf counters cannot include it, so those of context switches and "
                        "migrations are unknown" +
                            level,
                        paranoid_remedy(1)});
  if (has_hardware_counters(roots))
    findings.push_back({"hardware counters", true, "cycles and instructions are counted"});
  else if (!perf)
    findings.push_back({"hardware counters", false, "perf is closed" + level, paranoid_remedy(2)});
  else
    findings.push_back({"hardware counters", false,
                        guest ? "this virtual machine has no PMU; its host must pass one through"
                              : "the kernel offers no PMU for this CPU"});
}

EventStatus examine_event(const EventListing& listing, const Roots& roots, const Backend& backend,
                          const std::vector<Event>& kernel_events) {
  EventStatus status{listing.name, listing.source, listing.description};
  const auto event = resolve_event(listing.name, roots);
  if (!event.encodings.empty())
    status.encoding = fmt::format("{}:{:#x}", event.encodings[0].attributes.type,
                                  event.encodings[0].attributes.config);
  Coverage coverage{.problem = "it needs perf; see `ergon doctor`"};
  const auto known = std::ranges::find(kernel_events, listing.name, &Event::name);
  if (known != kernel_events.end()) {
    coverage = backend.coverage(static_cast<std::size_t>(known - kernel_events.begin()) + 1);
  } else if (backend.name() != "procfs") {
    const auto plan = plan_of(event);
    coverage = {plan.counts(0), false, plan.marks(0), plan.problem(0)};
  }
  status.countable = coverage.whole;
  status.remark = coverage.marks == Mark::user_only ? "user mode only" : coverage.problem;
  status.remark.erase(std::min(status.remark.find("; `ergon events`"), status.remark.size()));
  return status;
}

} // namespace

std::vector<Finding> examine_machine(const MeterSettings& settings) {
  const auto machine = describe_machine(settings.roots, settings.tdp_watts);
  const CountingSetup setup{settings.roots, machine.topology};
  std::vector<Finding> findings{
      {"machine", true,
       fmt::format("{}, {} hardware threads on {} cores{}", machine.cpu_model,
                   machine.topology.cpus.size(), machine.topology.cores,
                   machine.guest ? ", a virtual machine" : "")},
      try_backend(setup, "bpf", "counts in the kernel, and misses no short-lived process",
                  {"sudo ergon ..."}),
      try_backend(setup, "perf", "counts the processes that you may trace", paranoid_remedy(2)),
      try_backend(setup, "procfs", "gives CPU time and page faults", {})};
  if (Procfs{settings.roots.procfs}.hides_processes())
    findings.push_back({"other users", false, "/proc hides their processes", {"sudo ergon ..."}});
  examine_counters(settings.roots, machine.guest, findings);
  std::ranges::move(energy_findings({settings.roots, settings.meters}),
                    std::back_inserter(findings));
  findings.push_back({"power estimate", true,
                      fmt::format("{:.4g} W when fully busy ({})", machine.budget.max_watts,
                                  machine.budget.origin)});
  return findings;
}

std::vector<EventStatus> examine_events(const MeterSettings& settings, std::string_view filter) {
  auto listings = list_events(settings.roots);
  std::erase_if(listings, [wanted = lower_case(filter)](const EventListing& listing) {
    return lower_case(listing.name).find(wanted) == std::string::npos;
  });
  CountingSetup setup{settings.roots, describe_machine(settings.roots, {}).topology};
  for (const auto& listing : listings)
    if (is_kernel_event(listing.name))
      setup.events.push_back(resolve_event(listing.name, settings.roots));
  const CounterSensor sensor{setup, settings.backend};
  std::vector<EventStatus> statuses;
  for (const auto& listing : listings) {
    try {
      statuses.push_back(examine_event(listing, settings.roots, sensor.backend(), setup.events));
    } catch (const UsageError&) {
      statuses.push_back({listing.name, listing.source, listing.description, "", false,
                          "it needs further unit masks or modifiers"});
    }
  }
  return statuses;
}

} // namespace ergon
