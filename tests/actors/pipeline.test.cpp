#include <ergon/actors/monitor.hpp>

#include <ergon/actors/plan.hpp>
#include <ergon/tests/actors/collected.hpp>

#include <future>

using namespace ergon;
using namespace ergon::test;
using namespace std::chrono_literals;

namespace {

struct Script {
  std::atomic<int> reads = 0;
  std::atomic<int> made = 0;
  std::atomic<int> served = 0;
  std::atomic<int> failures_due = 0;
  std::atomic<bool> refuses = false;
};

/// Gives each monitor the number of readings since its last frame, as the machine's `reads`.
class ReadCounter : public Sensor {
public:
  explicit ReadCounter(Script& script) : script_{script} { ++script_.made; }

  void start(MonitorId monitor, const Selection&, Diagnostics&) override {
    if (script_.refuses)
      throw Error{"not today"};
    seen_[monitor] = script_.reads;
    ++script_.served;
  }

  void read(const Tick&, Diagnostics&) override {
    if (script_.failures_due > 0) {
      --script_.failures_due;
      throw std::runtime_error{"the wire broke"};
    }
    ++script_.reads;
  }

  void fill(MonitorId monitor, Frame& frame, Diagnostics&) override {
    const int now = script_.reads;
    frame.add(column_)[machine_row] = {
        static_cast<double>(now - std::exchange(seen_.at(monitor), now))};
  }

  void stop(MonitorId) override { --script_.served; }

private:
  Script& script_;
  std::map<MonitorId, int> seen_;
  ColumnPtr column_ = make_column({Section::field, "reads"});
};

class Doubler : public Formula {
public:
  void apply(Frame& frame, Diagnostics&) override {
    if (frame.tick.data.type() == typeid(bool))
      throw 42;
    const auto reads = frame.at(machine_row, Section::field, "reads");
    frame.add(column_)[machine_row] = {2 * reads.value};
  }

private:
  ColumnPtr column_ = make_column({Section::field, "doubled"});
};

Figure field_of(const Frame& frame, std::string_view name = "reads") {
  return frame.at(machine_row, Section::field, name);
}

std::uint64_t times_of(const Summary& summary, Anomaly anomaly) {
  return summary.anomalies.at(static_cast<std::size_t>(anomaly));
}

struct Rig {
  explicit Rig(TimeSource time = TimeSource::system())
      : commons{std::make_shared<Commons>(std::move(time))} {}

  [[nodiscard]] std::shared_ptr<SensorActor> make_sensor(Script& its) const {
    return spawn<SensorActor>(
        commons->runtime,
        Recipe<Sensor>{"the wire", [&its] { return std::make_unique<ReadCounter>(its); }});
  }

  [[nodiscard]] Plan plan(std::chrono::nanoseconds period = {}) {
    return {.commons = commons,
            .period = period,
            .sensors = {sensor},
            .formulas = {{"the doubler", [] { return std::make_unique<Doubler>(); }}},
            .on_notice = notices.callback()};
  }

  Script script;
  Collected<std::string> notices;
  Collected<Frame> frames;
  std::shared_ptr<Commons> commons;
  std::shared_ptr<SensorActor> sensor = make_sensor(script);
};

/// Time that moves only when a test moves it.
struct HandClock {
  std::atomic<std::int64_t> steady_ns = 1'000'000'000;
  std::atomic<std::int64_t> unix_ns = 1'800'000'000'000'000'000;

  TimeSource source() {
    return {[this] { return steady_ns.load(); }, [this] { return unix_ns.load(); }};
  }
};

} // namespace

TEST_CASE_FIXTURE(Rig, "stopping takes a last reading, and the summary follows every frame") {
  Monitor monitor{plan()};
  CHECK(script.served == 1);
  monitor.on_frame(frames.callback());
  monitor.tick(std::string{"mine"});
  const auto summary = monitor.stop();
  const auto all = frames.items();
  REQUIRE(all.size() == 2);
  CHECK(std::any_cast<std::string>(all[0].tick.data) == "mine");
  CHECK(all[1].tick.phase == Phase::last);
  CHECK(summary.ticks == 2);
  CHECK(field_of(summary.totals).value == 2);
  CHECK(field_of(summary.totals, "doubled").value == 4);
  CHECK(summary.totals.tick.interval_ns == all[0].tick.interval_ns + all[1].tick.interval_ns);
  CHECK(script.served == 0);
  CHECK(monitor.stop().ticks == 2);
  CHECK_THROWS_WITH_AS(monitor.tick(), "the monitor has stopped", Error);
}

TEST_CASE_FIXTURE(Rig, "a sensor's refusal reaches the caller, and releases the other sensors") {
  Script unwilling;
  unwilling.refuses = true;
  auto both = plan();
  both.sensors.push_back(make_sensor(unwilling));
  CHECK_THROWS_WITH_AS(Monitor{std::move(both)}, "not today", Error);
  CHECK(script.served == 0);
}

TEST_CASE_FIXTURE(Rig, "monitors of one period share their ticks and each reading") {
  Collected<Frame> others;
  Monitor first{plan(20ms)};
  Monitor second{plan(20ms)};
  first.on_frame(frames.callback());
  second.on_frame(others.callback());
  const auto shared_tick = [&] {
    for (const auto& ours : frames.items())
      for (const auto& theirs : others.items())
        if (ours.tick.serial == theirs.tick.serial && ours.tick.time_ns == theirs.tick.time_ns &&
            field_of(ours).value == 1 && field_of(theirs).value == 1)
          return true;
    return false;
  };
  CHECK(eventually(shared_tick));
}

TEST_CASE_FIXTURE(Rig, "a monitor's period can change while it runs, and a duration ends it") {
  Monitor monitor{plan()};
  monitor.on_frame(frames.callback());
  monitor.every(1ms);
  CHECK(frames.await(3).tick.mergeable);
  CHECK_THROWS_AS(monitor.every(10us), UsageError);

  std::promise<void> ended;
  auto timed = plan(1h);
  timed.duration = 5ms;
  timed.on_end = [&] { ended.set_value(); };
  Monitor short_lived{std::move(timed)};
  REQUIRE(ended.get_future().wait_for(30s) == std::future_status::ready);
  CHECK(short_lived.stop().ticks == 1);
}

TEST_CASE_FIXTURE(Rig, "a sensor that throws is restarted and works again, and others go on") {
  Script healthy;
  auto other_plan = plan();
  other_plan.sensors = {make_sensor(healthy)};
  Monitor other{std::move(other_plan)};
  Monitor monitor{plan()};
  monitor.on_frame(frames.callback());
  script.failures_due = 1;
  monitor.tick();
  other.tick();
  monitor.tick();
  CHECK_FALSE(field_of(frames.await(1)).known());
  CHECK(field_of(frames.await(2)).value == 1);
  CHECK(script.made == 2);
  const auto summary = monitor.stop();
  CHECK(times_of(summary, Anomaly::restarts) == 1);
  CHECK(times_of(summary, Anomaly::readings_lost) == 1);
  CHECK(field_of(summary.totals).has(Mark::partial));
  CHECK(notices.items() ==
        std::vector<std::string>{"the wire failed and is restarted: the wire broke"});
  CHECK(other.stop().anomalies == AnomalyCounts{});
}

TEST_CASE("a part that keeps throwing is restarted ten times at once, and then once a second") {
  HandClock clock;
  Rig rig{clock.source()};
  Monitor monitor{rig.plan()};
  rig.script.failures_due = 1000;
  for (int tick = 0; tick < 50; ++tick)
    monitor.tick();
  CHECK(rig.script.made == 11);
  rig.script.failures_due = 0;
  clock.steady_ns += 1'000'000'000;
  monitor.tick();
  CHECK(rig.script.made == 12);
  CHECK(field_of(monitor.stop().totals).value == 2);
}

TEST_CASE_FIXTURE(Rig, "a formula or reporter that throws misses that tick alone") {
  Monitor monitor{plan()};
  monitor.on_frame([](const Frame&) { throw std::runtime_error{"no ink"}; });
  monitor.on_frame(frames.callback());
  monitor.tick(true);
  monitor.tick();
  CHECK(field_of(frames.await(1)).value == 1);
  CHECK_FALSE(field_of(frames.await(1), "doubled").known());
  CHECK(field_of(frames.await(2), "doubled").value == 2);
  CHECK(times_of(monitor.stop(), Anomaly::restarts) == 1 + 3);
}

TEST_CASE_FIXTURE(Rig, "a fatal error ends its monitor, and is kept for the caller") {
  std::promise<void> ended;
  auto doomed = plan(1ms);
  doomed.on_end = [&] { ended.set_value(); };
  Monitor monitor{std::move(doomed)};
  monitor.on_frame([](const Frame&) { throw FatalError{"the disk is full"}; });
  REQUIRE(ended.get_future().wait_for(30s) == std::future_status::ready);
  CHECK(times_of(monitor.stop(), Anomaly::restarts) == 0);
  CHECK_THROWS_WITH(std::rethrow_exception(monitor.failure()), "the disk is full");
}

TEST_CASE_FIXTURE(Rig, "a stalled reporter delays no tick, and its queue merges without loss") {
  std::promise<void> release;
  const auto released = release.get_future().share();
  Collected<Frame> late;
  Monitor monitor{plan()};
  monitor.on_frame([&, keep = late.callback()](const Frame& frame) {
    released.wait();
    keep(frame);
  });
  monitor.on_frame(frames.callback());
  monitor.every(1ms);
  const bool went_on = eventually([&] { return frames.items().size() > 4 * frame_queue_capacity; });
  release.set_value();
  REQUIRE(went_on);
  const auto summary = monitor.stop();
  double reads = 0;
  std::int64_t interval_ns = 0;
  for (const auto& frame : late.items()) {
    reads += field_of(frame).value;
    interval_ns += frame.tick.interval_ns;
  }
  CHECK(late.items().size() < summary.ticks);
  CHECK(times_of(summary, Anomaly::ticks_merged) >= summary.ticks - late.items().size());
  CHECK(reads == field_of(summary.totals).value);
  CHECK(interval_ns == summary.totals.tick.interval_ns);
}

TEST_CASE_FIXTURE(Rig, "custom ticks wait for a slow reporter, and none merges") {
  Monitor monitor{plan()};
  monitor.on_frame([keep = frames.callback()](const Frame& frame) {
    std::this_thread::sleep_for(200us);
    keep(frame);
  });
  for (int tick = 0; tick < 600; ++tick)
    monitor.tick(tick);
  CHECK(monitor.stop().anomalies == AnomalyCounts{});
  const auto all = frames.items();
  REQUIRE(all.size() == 601);
  for (int tick = 0; tick < 600; ++tick)
    REQUIRE(std::any_cast<int>(all[static_cast<std::size_t>(tick)].tick.data) == tick);
}

TEST_CASE("intervals are measured, and no step of the clock or suspend bends them") {
  HandClock clock;
  Rig rig{clock.source()};
  Monitor monitor{rig.plan()};
  monitor.on_frame(rig.frames.callback());
  clock.steady_ns += 2'500'000'000;
  clock.unix_ns -= 3'600'000'000'000;
  monitor.tick();
  CHECK(rig.frames.await(1).tick.interval_ns == 2'500'000'000);
  CHECK(rig.frames.await(1).tick.time_ns == 1'799'996'400'000'000'000);
  clock.unix_ns += 86'400'000'000'000;
  monitor.tick();
  CHECK(rig.frames.await(2).tick.interval_ns == 1);
}

TEST_CASE_FIXTURE(Rig, "what is detached is called no more, and a callback cannot deadlock") {
  Monitor monitor{plan()};
  const auto attachment = monitor.on_frame(frames.callback());
  monitor.tick();
  std::ignore = frames.await(1);
  monitor.detach(attachment);
  monitor.on_frame([&](const Frame&) { monitor.stop(); });
  monitor.tick();
  monitor.stop();
  CHECK(frames.items().size() == 1);
  CHECK(notices.await(1).find("call request_stop()") != std::string::npos);
}
