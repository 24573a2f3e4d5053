#include <ergon/actors/monitor.hpp>
#include <ergon/actors/plugins/custom_plan.hpp>
#include <ergon/actors/plugins/loader.hpp>
#include <ergon/tests/bench/bench.hpp>

#include <fmt/format.h>
#include <future>

namespace ergon::bench {

namespace {

class Relay : public Actor {
public:
  Relay(Runtime& runtime, std::uint64_t index, std::size_t capacity, std::function<void(int&)> take)
      : Actor{runtime, "relay"},
        subscription_{subscribe(Topic<int>{.index = index}, std::move(take), {capacity})} {}

private:
  Registration subscription_;
};

/// Publishes from this thread into a chain of actors, and returns the deliveries a second.
double chain_rate(std::uint64_t actors, int messages) {
  Runtime runtime;
  std::promise<void> done;
  std::vector<ActorPtr<Relay>> chain;
  chain.reserve(actors);
  for (std::uint64_t index = 0; index < actors; ++index)
    chain.push_back(
        spawn<Relay>(runtime, index, 1024,
                     [&, last = index + 1 == actors,
                      next = runtime.bus().channel(Topic<int>{.index = index + 1})](int message) {
                       if (!last)
                         next->publish(message);
                       else if (message == messages)
                         done.set_value();
                     }));
  const auto first = runtime.bus().channel(Topic<int>{});
  return static_cast<double>(actors) * messages / seconds_to([&] {
           for (int message = 1; message <= messages; ++message)
             first->publish(message);
           done.get_future().wait();
         });
}

/// Passes one message round a ring, so that each delivery wakes an actor. Returns one's seconds.
double hop_seconds(bool profiled) {
  constexpr std::uint64_t actors = 10;
  constexpr int hops = 300'000;
  Runtime runtime;
  ProfileReceiver receiver{runtime, [](const ProfileEvent& /*event*/) {}};
  runtime.profile().set({profiled ? &receiver : nullptr, {true, true, true}});
  std::promise<void> done;
  std::vector<ActorPtr<Relay>> ring;
  ring.reserve(actors);
  for (std::uint64_t index = 0; index < actors; ++index)
    ring.push_back(spawn<Relay>(
        runtime, index, 16,
        [&, next = runtime.bus().channel(Topic<int>{.index = (index + 1) % actors})](int left) {
          if (left > 0)
            next->publish(left - 1);
          else
            done.set_value();
        }));
  return seconds_to([&] {
           runtime.bus().publish(Topic<int>{}, hops);
           done.get_future().wait();
         }) /
         hops;
}

/// The two checks that a hop makes of a profile that is off.
double checks_seconds() {
  constexpr int hops = 20'000'000;
  SystemProfile profile;
  return seconds_to([&] {
           for (int check = 0; check < 2 * hops; ++check)
             if (profile.wants(ProfileEvent::Subject::actor))
               profile.report({});
         }) /
         hops;
}

void run_bus() {
  const auto medians = interleaved(
      {[] { return chain_rate(1, 1'000'000); }, [] { return chain_rate(4, 250'000); },
       [] { return hop_seconds(false); }, [] { return hop_seconds(true); }, checks_seconds},
      5);
  report("messages a second, in a burst to one subscriber", "M", medians[0] / 1e6);
  report("messages a second, streamed through a chain of 4 actors", "M", medians[1] / 1e6);
  report("messages a second, one at a time round a ring of 10 actors", "M", 1e-6 / medians[2]);
  report("the same with the system profile on", "M", 1e-6 / medians[3]);
  report("the system profile's checks while off, of a hop in that ring", "%",
         100 * medians[4] / medians[2]);
}

/// Feeds frames through a monitor with no reporter, and returns the CPU seconds that each took.
double frame_seconds(const Extensions& custom, std::size_t rows) {
  const int frames = rows > 1 ? 1000 : 5000;
  std::vector<Row> targets;
  targets.reserve(rows);
  for (std::size_t row = 0; row < rows; ++row)
    targets.push_back({Kind::app, std::to_string(row)});
  Frame frame;
  frame.tick.interval_ns = 1'000'000'000;
  frame.set_rows(make_rows(targets));
  std::ranges::fill(frame.add(make_column({Section::field, "cpu_seconds", "s"})), Figure{0.5});
  std::ranges::fill(frame.add(make_column({Section::counter, "page-faults"})), Figure{100});
  const MonitorSettings settings{.custom = custom};
  Plan plan{.commons = std::make_shared<Commons>()};
  CustomPlan{settings, {}, frame, {}}.add_steps({}, plan);
  Monitor monitor{std::move(plan)};
  const double before = cpu_seconds_of(::getpid());
  for (int fed = 0; fed < frames; ++fed)
    monitor.feed(frame);
  monitor.stop();
  return (cpu_seconds_of(::getpid()) - before) / frames;
}

void run_custom() {
  const Extensions expression{.expressions = {"paging=12*cpu_seconds+2e-6*page-faults"}};
  Extensions plugin;
  load_plugin(binary_dir() / "examples/plugin/libexample_plugin.so", plugin);
  plugin.sensors.clear();
  for (const std::size_t rows : {1UL, 1000UL}) {
    const auto medians = interleaved({[&] { return frame_seconds({}, rows); },
                                      [&] { return frame_seconds(expression, rows); },
                                      [&] { return frame_seconds(plugin, rows); }},
                                     5);
    report(fmt::format("CPU that an expression adds to a tick, {} rows", rows), "us",
           1e6 * (medians[1] - medians[0]));
    report(fmt::format("CPU that a plugin's formula adds to a tick, {} rows", rows), "us",
           1e6 * (medians[2] - medians[0]));
  }
}

const Benchmark bus_benchmark{"bus", run_bus};
const Benchmark custom_benchmark{"custom", run_custom};

} // namespace

} // namespace ergon::bench
