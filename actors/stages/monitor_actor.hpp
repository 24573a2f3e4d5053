#pragma once

#include <ergon/actors/stages/clock_actor.hpp>
#include <ergon/bus/pc_report.hpp>

#include <deque>
#include <future>
#include <variant>

namespace ergon {

/// What a monitor's handle can ask of it, on the monitor's topic.
namespace requests {

using Done = std::shared_ptr<std::promise<void>>;

/// Done once every sensor has acknowledged, or with a sensor's failure.
struct Start {
  Done done;
};

/// Done once the baseline is taken and the clock runs.
struct Begin {
  Done done;
};

/// Done once the sensors have read.
struct CustomTick {
  std::any data;
  Done done;
};

struct SetPeriod {
  std::chrono::nanoseconds period; ///< Zero leaves only custom ticks.
};

struct Stop {};

} // namespace requests

using MonitorRequest = std::variant<requests::Start, requests::Begin, requests::CustomTick,
                                    requests::SetPeriod, requests::Stop>;

/// Turns ticks into frames of readings. It has one MonitorTick under way at most: clock ticks that
/// come meanwhile merge into the next, and custom ticks wait their turn.
///
/// It stops in order: it refuses new ticks, sends a last one through its sensors, stops them, waits
/// for their acknowledgements, and only then publishes the last frame.
class MonitorActor : public Actor {
public:
  struct Setup {
    MonitorId id = 0;
    Selection selection;
    std::vector<Topic<SensorCommand>> sensors; ///< In the order in which they add to a frame.
    std::chrono::nanoseconds period{};
    std::chrono::nanoseconds duration{}; ///< It stops by itself after this long, unless zero.
    std::shared_ptr<Journal> journal;
    bool steady_stamps = false;
  };

  MonitorActor(Runtime& runtime, Clocks& clocks, Setup setup);

private:
  enum class State { starting, running, stopping, stopped };

  struct Waiting {
    Tick tick;
    requests::Done done;
  };

  /// Timers need descriptors, which can run out.
  void fail_on_error(const std::function<void()>& action);

  void handle(requests::Start& request);
  void handle(requests::Begin& request);
  void handle(requests::CustomTick& request);
  void handle(requests::SetPeriod& request);
  void handle(requests::Stop request);

  void command_sensors(SensorCommand::Verb verb, std::function<void()> when_acknowledged);
  void on_acknowledgement(const SensorAcknowledgement& acknowledgement);
  void begin_ticking();
  void follow_clock();
  void on_clock_tick(const ClockTick& tick);
  void queue_tick(Tick tick, requests::Done done = {});
  void send_next_tick();
  void on_readings(MonitorTick& readings);
  void publish(Frame frame);

  Clocks& clocks_;
  Setup setup_;
  State state_ = State::starting;
  std::size_t unacknowledged_ = 0;
  std::function<void()> when_acknowledged_;
  std::exception_ptr start_failure_;
  std::deque<Waiting> waiting_; ///< The first is under way.
  std::int64_t previous_steady_ns_ = -1;
  std::int64_t end_steady_ns_ = 0;
  std::int64_t unix_less_steady_ns_ = 0; ///< At the latest tick; with steady stamps, the first.
  RowsPtr rows_;
  ChannelPtr<MonitorTick> first_sensor_;
  ChannelPtr<Frame> first_formula_;
  std::vector<ChannelPtr<PCReport>> counter_views_; ///< One for each target.
  std::shared_ptr<ClockActor> clock_;
  std::optional<Timer> end_timer_;
  Registration end_port_;
  Registration clock_ticks_;
  Registration readings_;
  Registration acknowledgements_;
  Registration requests_;
};

} // namespace ergon
