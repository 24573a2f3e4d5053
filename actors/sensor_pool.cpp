#include <ergon/actors/sensor_pool.hpp>

#include <ergon/actors/stages/monitor_actor.hpp>
#include <ergon/sensors/counting/counter_sensor.hpp>
#include <ergon/sensors/energy/energy_sensor.hpp>
#include <ergon/sensors/energy/frequency_sensor.hpp>
#include <ergon/sensors/scan/machine_sensor.hpp>
#include <ergon/sensors/sched/thread_sensor.hpp>

namespace ergon {

namespace {

CountingSetup counting_setup(const MeterSettings& settings, const Machine& machine,
                             const std::vector<std::string>& events, bool per_core) {
  CountingSetup setup{settings.roots, machine.topology, {}, per_core, settings.containers};
  for (const auto& name : events)
    setup.events.push_back(resolve_event(name, settings.roots));
  return setup;
}

template <class Counting>
auto on_backend(CountingSetup setup, std::string asked) {
  return [setup = std::move(setup), asked = std::move(asked)](std::vector<std::string>& backend) {
    // The output has named the back end, so a restart keeps to it.
    auto sensor = std::make_unique<Counting>(setup, backend.empty() ? asked : backend[0]);
    backend = {std::string{sensor->backend().name()}};
    return sensor;
  };
}

} // namespace

SensorPool::Shared SensorPool::share(const Key& key, const Factory& make) {
  std::erase_if(running_, [](const auto& entry) { return entry.second.first.expired(); });
  auto& [running, facts] = running_[key];
  if (auto actor = running.lock())
    return {std::move(actor), facts};
  facts.clear();
  const auto first = std::make_shared<std::unique_ptr<Sensor>>(make(facts));
  if (!*first)
    return {};
  const auto first_or_new = [first, make, facts = facts]() mutable {
    auto sensor = *first ? std::move(*first) : make(facts);
    if (!sensor)
      throw Error{"it has nothing to read any more"};
    return sensor;
  };
  std::shared_ptr<SensorActor> actor =
      spawn<SensorActor>(runtime_, Recipe<Sensor>{std::get<0>(key), first_or_new});
  running = actor;
  return {std::move(actor), facts};
}

SensorPool::Shared SensorPool::energy() {
  const EnergySettings settings{settings_.roots, settings_.meters};
  return share({"the energy sensor", {}, false}, [settings](std::vector<std::string>& devices) {
    auto sensor = std::make_unique<EnergySensor>(settings);
    devices = sensor->devices();
    return sensor->empty() ? nullptr : std::move(sensor);
  });
}

SensorPool::Shared SensorPool::frequency() {
  return share({"the frequency sensor", {}, false}, [roots = settings_.roots](auto& /*facts*/) {
    auto sensor = std::make_unique<FrequencySensor>(roots);
    return sensor->empty() ? nullptr : std::move(sensor);
  });
}

SensorPool::Shared SensorPool::counters(const std::vector<std::string>& events, bool per_core) {
  return share({"the counter sensor", events, per_core},
               on_backend<CounterSensor>(counting_setup(settings_, machine_, events, per_core),
                                         settings_.backend));
}

SensorPool::Shared SensorPool::own_counters(const std::vector<std::string>& events, bool per_core,
                                            bool threads, Roster::Listener on_placed) {
  auto setup = counting_setup(settings_, machine_, events, per_core);
  setup.on_placed = std::move(on_placed);
  // It serves one monitor, so its key is like no other.
  const std::vector key{std::to_string(runtime_.next_id())};
  if (threads)
    return share({"the thread sensor", key, false},
                 on_backend<ThreadSensor>(std::move(setup), settings_.backend));
  return share({"the counter sensor", key, false},
               on_backend<CounterSensor>(std::move(setup), settings_.backend));
}

std::shared_ptr<SensorActor> SensorPool::calls(const CallProbe& probe) {
  const auto hurry = [&bus = runtime_.bus()](MonitorId monitor) {
    bus.publish(Topic<MonitorRequest>{monitor},
                MonitorRequest{requests::CustomTick{{}, std::make_shared<std::promise<void>>()}});
  };
  return spawn<SensorActor>(
      runtime_, Recipe<Sensor>{"the call sensor", [=] { return probe.make_sensor(hurry); }});
}

SensorPool::Shared SensorPool::whole_machine(const std::vector<std::string>& events,
                                             bool per_core) {
  return share({"the machine sensor", events, per_core},
               [setup = counting_setup(settings_, machine_, events, per_core)](auto& /*facts*/) {
                 return std::make_unique<MachineSensor>(setup);
               });
}

} // namespace ergon
