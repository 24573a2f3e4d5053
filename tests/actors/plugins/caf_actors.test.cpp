#include <ergon/actors/plugins/caf_actors.hpp>

#include <ergon/tests/actors/plugins/custom_rig.hpp>

using namespace ergon;
using namespace std::chrono_literals;
using test::CustomRig;

namespace {

Values ones(const Frame& frame, const std::string& name) {
  return {{{name, std::vector<double>(frame.rows().size(), 1)}}};
}

} // namespace

TEST_CASE_FIXTURE(CustomRig, "custom: a CAF formula is restarted, and prints nothing") {
  const auto throwing = [](caf::event_based_actor* /*self*/) -> caf::behavior {
    return {[](const Frame& frame) {
      if (frame.tick.data.has_value())
        throw std::runtime_error{"bad tick"};
      return ones(frame, "calls");
    }};
  };
  const auto deaf = [](caf::event_based_actor* /*self*/) -> caf::behavior {
    return {[](int /*number*/) {}};
  };
  settings.custom.formulas = {actor_formula({.name = "calls", .outputs = {{"calls"}}}, throwing),
                              actor_formula({.name = "deaf", .outputs = {{"deaf"}}}, deaf)};
  const test::Scratch scratch;
  const auto printed = scratch.write("printed", "");
  Summary summary;
  {
    const test::Redirected output{printed};
    auto monitor = start();
    monitor.tick();
    monitor.tick(1);
    monitor.tick();
    summary = monitor.stop();
  }
  CHECK(value(summary.totals, "calls").value == 3);
  CHECK(heard.said("the formula calls failed and is restarted: bad tick"));
  CHECK(heard.said("the formula deaf failed and is restarted: its actor has no handler"));
  CHECK(test::content_of(printed).empty());
}

TEST_CASE_FIXTURE(CustomRig, "custom: a CAF actor subscribes and leaves while the monitor runs") {
  std::atomic<int> frames_seen = 0;
  std::atomic<int> reports_seen = 0;
  std::atomic<int> summaries_seen = 0;
  const ActorBody body = [&](caf::event_based_actor* /*self*/) -> caf::behavior {
    return {[&](const Frame& /*frame*/) { ++frames_seen; },
            [&](const PCReport& /*report*/) { ++reports_seen; },
            [&](const Summary& /*summary*/) { ++summaries_seen; }};
  };
  const auto actor = meter.actor_system().spawn(body);
  auto monitor = start();
  const auto for_frames = monitor.attach(frames_to(actor));
  const auto for_reports = monitor.on_counters(settings.targets[0], counters_to(actor));
  monitor.tick();
  monitor.tick();
  REQUIRE(test::eventually([&] { return frames_seen == 2 && reports_seen == 2; }));
  monitor.detach(for_frames);
  monitor.detach(for_reports);
  monitor.stop();
  CHECK(frames_seen + reports_seen + summaries_seen == 4);

  settings.custom.reporters = {actor_reporter("counter", body)};
  start().stop();
  CHECK(frames_seen == 3);
  CHECK(summaries_seen == 1);
}

TEST_CASE_FIXTURE(CustomRig,
                  "custom: a CAF actor that blocks delays no tick, and gets few frames") {
  std::promise<void> release;
  std::atomic<std::size_t> most_queued = 0;
  const auto blocking =
      [&, released = release.get_future().share()](caf::event_based_actor* self) -> caf::behavior {
    return {[&, released, self](const Frame& frame) {
      released.wait();
      most_queued = std::max(most_queued.load(), self->mailbox().size());
      return ones(frame, "calls");
    }};
  };
  settings.custom.formulas = {actor_formula({.name = "calls", .outputs = {{"calls"}}}, blocking)};
  settings.period = 5ms;
  auto monitor = start();
  REQUIRE(await_frames(10));
  release.set_value();
  const auto summary = monitor.stop();
  CHECK(most_queued == 0);
  CHECK(value(summary.totals, "calls").value <= static_cast<double>(summary.ticks) - 8);
}
