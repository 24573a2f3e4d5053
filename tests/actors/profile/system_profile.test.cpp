#include <ergon/actors/profile/system_profile.hpp>

#include <ergon/actors/runtime/actor.hpp>
#include <ergon/bus/descriptor.hpp>
#include <ergon/tests/support/support.hpp>

#include <algorithm>
#include <sys/socket.h>

using namespace ergon;
using Subject = ProfileEvent::Subject;

namespace {

class Node : public Actor {
public:
  Node(Runtime& runtime, std::uint64_t index, std::function<void(int&)> handler)
      : Actor{runtime, "node " + std::to_string(index)},
        subscription_{subscribe(Topic<int>{.index = index}, std::move(handler))} {}

private:
  Registration subscription_;
};

struct Profiled {
  [[nodiscard]] std::vector<ProfileEvent> of(Subject subject) {
    profile.barrier();
    const std::lock_guard lock{mutex};
    auto some = events;
    std::erase_if(some, [&](const ProfileEvent& event) { return event.subject != subject; });
    return some;
  }

  /// Returns once every worker has come to rest, and forgets the events so far.
  void settle() {
    profile.set({&receiver, {.scheduler = true}});
    std::ignore = runtime.hold_to_one_worker();
    REQUIRE(test::eventually([&] {
      const auto workers = of(Subject::worker);
      return !workers.empty() && workers.back().workers_awake == 0;
    }));
    profile.set({&receiver, {}});
    profile.barrier();
    events.clear();
  }

  /// Passes messages round a ring of ten, each for some laps, once `prepare` has run.
  void run_ring(int laps, int messages, const std::function<void()>& prepare) {
    std::atomic<int> finished = 0;
    std::vector<ActorPtr<Node>> ring;
    ring.reserve(10);
    for (std::uint64_t index = 0; index < 10; ++index)
      ring.push_back(spawn<Node>(runtime, index, [&, index](int laps_left) {
        if (index == 0 && laps_left-- == 0)
          ++finished;
        else
          runtime.bus().publish(Topic<int>{.index = (index + 1) % 10}, laps_left);
      }));
    settle();
    prepare();
    for (int message = 0; message < messages; ++message)
      runtime.bus().publish(Topic<int>{}, laps);
    REQUIRE(test::eventually([&] { return finished == messages; }));
    REQUIRE(test::eventually([&] {
      const auto actors = of(Subject::actor);
      return actors.size() ==
             2 * static_cast<std::size_t>(std::ranges::count(actors, true, &ProfileEvent::active));
    }));
    profile.set({&receiver, {}});
  }

  void check_alternation(Subject subject) {
    std::map<std::uint64_t, ProfileEvent> latest;
    std::size_t faults = 0;
    const auto all = of(subject);
    for (const auto& event : all) {
      const auto before = latest.find(event.id);
      if (before != latest.end() &&
          (before->second.active == event.active || before->second.steady_ns > event.steady_ns))
        ++faults;
      latest[event.id] = event;
    }
    CHECK_FALSE(all.empty());
    CHECK(faults == 0);
    CHECK(receiver.dropped() == 0);
  }

  Runtime runtime;
  SystemProfile& profile = runtime.profile();
  std::mutex mutex;
  std::vector<ProfileEvent> events;
  ProfileReceiver receiver{runtime, [this](const ProfileEvent& event) {
                             const std::lock_guard lock{mutex};
                             events.push_back(event);
                           }};
};

} // namespace

TEST_CASE_FIXTURE(Profiled, "profile: setting it returns the previous setting") {
  const ProfileSetting actors{&receiver, {.runnable_actors = true}};
  const ProfileSetting all{&receiver, {true, true, true}};
  CHECK_FALSE(profile.setting());
  CHECK_FALSE(profile.set(actors));
  CHECK(profile.setting() == actors);
  CHECK(profile.set(all) == actors);
  CHECK(profile.set({nullptr, all.options}) == all);
  CHECK_FALSE(profile.setting());
  CHECK_FALSE(profile.wants(Subject::actor));
}

TEST_CASE_FIXTURE(Profiled, "profile: the receiver's death turns it off") {
  {
    ProfileReceiver passing{runtime, [](const ProfileEvent& /*event*/) {}};
    profile.set({&passing, {true, true, true}});
  }
  CHECK_FALSE(profile.setting());
  ProfileReceiver throwing{runtime, [](const ProfileEvent& /*event*/) { throw 1; }};
  profile.set({&throwing, {.scheduler = true}});
  std::ignore = runtime.hold_to_one_worker();
  CHECK(test::eventually([&] { return !profile.setting(); }));
  profile.set({&throwing, {.scheduler = true}});
  CHECK_FALSE(profile.setting());
}

TEST_CASE_FIXTURE(Profiled, "profile: in a ring of ten, nine actors have 20 events and one 22") {
  const auto held = runtime.hold_to_one_worker();
  run_ring(10, 1, [&] { profile.set({&receiver, {.runnable_actors = true}}); });
  std::map<std::string, int> counts;
  for (const auto& event : of(Subject::actor))
    ++counts[event.name];
  std::map<std::string, int> expected{{"node 0", 22}};
  for (int node = 1; node < 10; ++node)
    expected["node " + std::to_string(node)] = 20;
  CHECK(counts == expected);
  CHECK(events.size() == 202);
  check_alternation(Subject::actor);
}

TEST_CASE_FIXTURE(Profiled, "profile: an actor that is preempted sends nothing") {
  // A turn is 64 messages, and each of these is queued while the one before is handled.
  std::atomic<bool> done = false;
  const auto node = spawn<Node>(runtime, 0, [&](int left) {
    if (left > 0)
      runtime.bus().publish(Topic<int>{}, left - 1);
    done = left == 0;
  });
  settle();
  profile.set({&receiver, {.runnable_actors = true}});
  runtime.bus().publish(Topic<int>{}, 1000);
  REQUIRE(test::eventually([&] { return done && of(Subject::actor).size() >= 2; }));
  CHECK(of(Subject::actor).size() == 2);
  profile.set({});
}

TEST_CASE_FIXTURE(Profiled, "profile: a port that echoes a countdown from 10 has 22 events") {
  std::array<int, 2> ends{};
  REQUIRE(::socketpair(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0, ends.data()) == 0);
  const Descriptor ours{ends[0]};
  const Descriptor echo{ends[1]};
  profile.set({&receiver, {.runnable_ports = true}});
  auto port = runtime.watch(echo.number(), [&] {
    char byte = 0;
    if (::recv(echo.number(), &byte, 1, MSG_DONTWAIT) == 1)
      ::send(echo.number(), &byte, 1, 0);
  });
  for (int count = 10; count >= 0; --count) {
    auto byte = static_cast<char>(count);
    REQUIRE(::send(ours.number(), &byte, 1, 0) == 1);
    REQUIRE(::recv(ours.number(), &byte, 1, 0) == 1);
    CHECK(byte == count);
  }
  port = {};
  const auto served = of(Subject::port);
  CHECK(std::ranges::count(served, echo.number(), &ProfileEvent::id) == 22);
  CHECK(events.size() == 22);
  check_alternation(Subject::port);
}

TEST_CASE_FIXTURE(Profiled, "profile: workers report when held to one and when released") {
  settle();
  profile.set({&receiver, {.scheduler = true}});
  const auto rests_after = [&](std::size_t count) {
    return test::eventually([&] {
      const auto workers = of(Subject::worker);
      return workers.size() >= count && workers.back().workers_awake == 0;
    });
  };
  auto held = runtime.hold_to_one_worker();
  CHECK(rests_after(2));
  const auto while_held = of(Subject::worker).size();
  held = {};
  CHECK(rests_after(while_held + 2));
  check_alternation(Subject::worker);
}

TEST_CASE_FIXTURE(Profiled, "profile: under load on several workers, states still alternate") {
  std::atomic<bool> enough = false;
  const auto flooder = spawn<Node>(runtime, 99, [&](int /*message*/) {
    const MayBlock blocked;
    for (int sent = 0; sent < 500; ++sent)
      runtime.bus().publish(Topic<int>{.index = 1}, 0);
    enough = true;
  });
  run_ring(20, 5, [&] { profile.set({&receiver, {true, true, true}}); });
  check_alternation(Subject::actor);
  const auto sink = spawn<Node>(runtime, 1, [](int /*message*/) {});
  settle();
  profile.set({&receiver, {true, true, true}});
  runtime.bus().publish(Topic<int>{.index = 99}, 0);
  REQUIRE(test::eventually([&] { return enough.load(); }));
  check_alternation(Subject::actor);
  check_alternation(Subject::worker);
  CHECK(std::ranges::max(of(Subject::worker), {}, &ProfileEvent::workers_awake).workers_awake >= 2);
  CHECK(std::ranges::count(of(Subject::actor), "profile receiver", &ProfileEvent::name) == 0);
}

TEST_CASE_FIXTURE(Profiled, "profile: the barrier returns once every event is delivered") {
  profile.set({&receiver, {.runnable_ports = true}});
  for (int event = 0; event < 5000; ++event)
    profile.report({Subject::port, 1, event % 2 == 0});
  profile.barrier();
  CHECK(events.size() == 5000);
}
