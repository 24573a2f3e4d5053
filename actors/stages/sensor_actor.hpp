#pragma once

#include <ergon/actors/runtime/actor.hpp>
#include <ergon/actors/stages/messages.hpp>
#include <ergon/actors/stages/supervised.hpp>
#include <ergon/bus/sensor.hpp>

namespace ergon {

/// Hosts one sensor for all the monitors that start it. It answers every MonitorTick, even when
/// the sensor is down, so that no monitor ever waits for it in vain.
class SensorActor : public Actor, private Diagnostics {
public:
  SensorActor(Runtime& runtime, Recipe<Sensor> recipe);

  [[nodiscard]] const Topic<SensorCommand>& commands() const { return commands_; }

private:
  struct Client {
    Selection selection;
    std::shared_ptr<Journal> journal;
    ChannelPtr<MonitorTick> next_stage;
    Registration ticks;
  };

  // What happens to the sensor as a whole concerns each of its monitors.
  void count(Anomaly anomaly, std::uint64_t times) override;
  void notice(const std::string& text) override;

  void prepare(Sensor& sensor);
  void watch_descriptor(const Sensor& sensor);
  void start(const SensorCommand& command);
  void stop(MonitorId monitor);
  void answer(MonitorId monitor, MonitorTick& message);

  Topic<SensorCommand> commands_;
  std::map<MonitorId, Client> clients_;
  std::uint64_t read_serial_ = 0;
  std::int64_t read_steady_ns_ = 0;
  std::int64_t read_unix_ns_ = 0;
  std::optional<Supervised<Sensor>> sensor_;
  Registration port_;
  Registration subscription_;
};

} // namespace ergon
