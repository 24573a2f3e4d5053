#include <ergon/bus/delivery/bus.hpp>

#include <ergon/tests/support/support.hpp>

using namespace ergon;

namespace {

/// Runs jobs only when told to.
struct HeldExecutor : Executor {
  void post(std::shared_ptr<Job> job) override { jobs.push_back(std::move(job)); }

  void run_all() {
    for (const auto& job : std::exchange(jobs, {}))
      job->run();
  }

  std::vector<std::shared_ptr<Job>> jobs;
};

struct Listening {
  Registration listen(const Topic<int>& topic, QueuePolicy<int> policy = {}) {
    return bus.channel(topic)->subscribe(
        executor, [this](int number) { heard.push_back(number); }, std::move(policy));
  }

  Bus bus;
  std::shared_ptr<HeldExecutor> executor = std::make_shared<HeldExecutor>();
  std::vector<int> heard;
};

} // namespace

TEST_CASE_FIXTURE(Listening, "topics differ by type, monitor, index and target") {
  const auto subscription = listen({1, 0, Target::app("123")});
  bus.publish(Topic<int>{1, 0, Target::app("123")}, 1);
  bus.publish(Topic<int>{1, 0, Target::process(123)}, 2);
  bus.publish(Topic<int>{2, 0, Target::app("123")}, 3);
  bus.publish(Topic<int>{1, 1, Target::app("123")}, 4);
  bus.publish(Topic<long>{1, 0, Target::app("123")}, 5);
  executor->run_all();
  CHECK(heard == std::vector{1});
}

TEST_CASE_FIXTURE(Listening, "each subscriber gets each message, until its subscription ends") {
  auto first = listen({});
  const auto second = listen({});
  bus.publish(Topic<int>{}, 1);
  executor->run_all();
  bus.publish(Topic<int>{}, 2);
  first = {};
  executor->run_all();
  CHECK(heard == std::vector{1, 1, 2});
}

TEST_CASE_FIXTURE(Listening, "a full queue follows its policy, and a burst wakes its actor once") {
  const auto subscription = listen({}, {2, [](int& newest, int incoming) {
                                          newest += incoming;
                                          return Overflow::absorbed;
                                        }});
  for (const int number : {1, 2, 3, 4})
    bus.publish(Topic<int>{}, number);
  CHECK(executor->jobs.size() == 1);
  executor->run_all();
  CHECK(heard == std::vector{1, 9});
}
