#include <ergon/actors/stages/sensor_actor.hpp>

namespace ergon {

SensorActor::SensorActor(Runtime& runtime, Recipe<Sensor> recipe)
    : Actor{runtime, recipe.name}, commands_{.index = runtime.next_id()} {
  const auto fail_clients = [this](const std::exception_ptr& failure) {
    for (auto& [monitor, client] : clients_)
      client.journal->fail(failure);
  };
  sensor_.emplace(std::move(recipe), runtime.time(), static_cast<Diagnostics&>(*this),
                  Supervised<Sensor>::Hooks{[this](Sensor& sensor) { prepare(sensor); },
                                            fail_clients, [this] { port_ = {}; }});
  subscription_ = subscribe(commands_, [this](const SensorCommand& command) {
    if (command.verb == SensorCommand::Verb::start)
      start(command);
    else
      stop(command.monitor);
  });
}

void SensorActor::count(Anomaly anomaly, std::uint64_t times) {
  for (auto& [monitor, client] : clients_)
    client.journal->count(anomaly, times);
}

void SensorActor::notice(const std::string& text) {
  for (auto& [monitor, client] : clients_)
    client.journal->notice(text);
}

void SensorActor::prepare(Sensor& sensor) {
  for (auto& [monitor, client] : clients_)
    sensor.start(monitor, client.selection, *client.journal);
  if (!clients_.empty())
    watch_descriptor(sensor);
}

void SensorActor::watch_descriptor(const Sensor& sensor) {
  port_ = {};
  if (sensor.descriptor() >= 0)
    port_ = watch(sensor.descriptor(),
                  [this] { sensor_->call([this](Sensor& polled) { polled.poll(*this); }); });
}

void SensorActor::start(const SensorCommand& command) {
  const auto monitor = command.monitor;
  auto failure = std::make_exception_ptr(Error{"a sensor keeps failing, and cannot be started"});
  sensor_->call([&](Sensor& sensor) {
    try {
      sensor.start(monitor, command.selection, *command.journal);
      failure = nullptr;
    } catch (...) {
      failure = std::current_exception();
    }
    if (!failure && clients_.empty())
      watch_descriptor(sensor);
  });
  if (!failure) {
    // A monitor has one tick under way at most, so this queue never fills.
    clients_[monitor] = {command.selection, command.journal,
                         bus().channel(Topic<MonitorTick>{monitor, command.stage + 1}),
                         subscribe(Topic<MonitorTick>{monitor, command.stage},
                                   [this, monitor](MonitorTick& tick) { answer(monitor, tick); })};
  }
  bus().publish(Topic<SensorAcknowledgement>{monitor}, {failure});
}

void SensorActor::stop(MonitorId monitor) {
  if (clients_.erase(monitor) > 0)
    sensor_->call([&](Sensor& sensor) { sensor.stop(monitor); });
  bus().publish(Topic<SensorAcknowledgement>{monitor}, {});
}

void SensorActor::answer(MonitorId monitor, MonitorTick& message) {
  auto& client = clients_.at(monitor);
  auto& tick = message.frame.tick;
  const bool unread = std::exchange(read_serial_, tick.serial) != tick.serial;
  if (unread) {
    read_steady_ns_ = runtime().time().steady_ns();
    read_unix_ns_ = runtime().time().unix_ns();
  }
  if (message.steady_ns < 0) {
    message.steady_ns = read_steady_ns_;
    tick.time_ns = read_unix_ns_;
  }
  sensor_->call([&](Sensor& sensor) {
    if (unread)
      sensor.read(tick, *this);
    sensor.fill(monitor, message.frame, *client.journal);
  });
  client.next_stage->publish(std::move(message));
}

} // namespace ergon
