#include <ergon/tests/recording/calls/stored.hpp>
#include <ergon/tests/support/property.hpp>

#include <fmt/ranges.h>

using namespace ergon;
using namespace ergon::test;
using namespace ergon::recording;

namespace {

/// Random threads, with what they did written down unit by unit.
class RandomCalls {
public:
  static constexpr int end = 40;

  RandomCalls() {
    story.scheduled = true;
    for (int tid = 10, last = pick(10, 12); tid <= last; ++tid)
      add_thread(tid);
  }

  static int pick(int least, int most) {
    return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1));
  }

  [[nodiscard]] std::map<std::string, CallCost> costs(int from, int to, int only_tid) const {
    std::array<double, 4> running{};
    for (const auto& moment : moments_)
      running.at(static_cast<std::size_t>(moment.time / 10)) += moment.running ? 1 : 0;
    std::map<std::string, CallCost> all;
    for (const auto& [tid, time, path, entry, on_cpu] : moments_) {
      if (time < from || time > to - (entry ? 0 : 1) || (only_tid != 0 && tid != only_tid))
        continue;
      const auto tick = static_cast<std::size_t>(time / 10);
      all[path] += entry
                       ? CallCost{.calls = 1}
                       : CallCost{.ns = story.ns(1),
                                  .cpu_ns = on_cpu ? story.ns(1) : 0,
                                  .joules = on_cpu ? joules_.at(tick).value / running.at(tick) : 0};
    }
    return all;
  }

private:
  struct Moment {
    int tid;
    int time;
    std::string path;
    bool entry; ///< Otherwise it stands for the unit that begins at `time`.
    bool running;
  };

  void add_thread(int tid) {
    std::vector<std::size_t> open;
    std::vector<std::string> path;
    int running_from = -1;
    const int busy = pick(0, 1) == 0 ? 1 : 12;
    for (int time = 0; time < end; ++time) {
      for (int steps = pick(0, busy); steps > 0; --steps) {
        if (!open.empty() && (pick(0, 1) == 0 || open.size() > 2)) {
          story.step(tid, time, "");
          calls[open.back()].dur = story.ns(time) - calls[open.back()].ts;
          open.pop_back();
          path.pop_back();
          continue;
        }
        path.emplace_back(pick(0, 1) == 0 ? "f" : "g");
        story.step(tid, time, path.back());
        open.push_back(calls.size());
        calls.push_back({story.ns(time), -1, 10, tid, static_cast<std::uint32_t>(path.size()),
                         story.symbol(path.back())});
        moments_.push_back({tid, time, fmt::to_string(fmt::join(path, ";")), true, false});
      }
      if (pick(0, 9) == 0 && running_from >= 0)
        story.runs(tid, std::exchange(running_from, -1), time);
      else if (pick(0, 2) == 0 && running_from < 0)
        running_from = time;
      if (!path.empty())
        moments_.push_back(
            {tid, time, fmt::to_string(fmt::join(path, ";")), false, running_from >= 0});
    }
    story.runs(tid, running_from < 0 ? end : running_from, end);
  }

  std::vector<Figure> joules_{
      {3, Mark::estimated}, {5, Mark::estimated}, {7, Mark::estimated}, {11, Mark::estimated}};
  std::vector<Moment> moments_;

public:
  CallStory story{joules_};
  std::vector<Call> calls;
};

void assert_costs(const CallTree& tree, const std::map<std::string, CallCost>& expected) {
  auto found = costs_by_path(tree);
  found.erase("[no function]");
  for (const auto& [path, cost] : expected) {
    auto& own = found[path];
    RC_ASSERT(std::abs(std::exchange(own.joules, cost.joules) - cost.joules) < 1e-9);
    RC_ASSERT(std::exchange(own, {}) == cost);
  }
  for (const auto& [path, rest] : found)
    RC_ASSERT(rest == CallCost{});
}

void assert_search(const RandomCalls& random, const CallStore& store, int from, int to, int tid) {
  const auto& story = random.story;
  CallFilter filter{{story.ns(from), story.ns(to)}, {10, tid}};
  if (const auto depth = RandomCalls::pick(0, 3); depth != 0)
    filter.depth = depth;
  if (RandomCalls::pick(0, 1) == 0)
    filter.resolution_ns = story.ns(RandomCalls::pick(1, 25));
  const auto [first_ns, last_ns] = filter.range;
  auto expected = random.calls;
  std::erase_if(expected, [&](const Call& call) {
    const auto end_ns = call.dur < 0 ? latest_ns : call.ts + call.dur;
    bool covers = filter.resolution_ns == 1 || (call.ts <= last_ns && last_ns < end_ns);
    for (auto point = first_ns - 1; !covers && point <= last_ns; point += filter.resolution_ns)
      covers = call.ts <= point && point < end_ns;
    return call.tid != tid || filter.depth.value_or(call.depth) != call.depth ||
           call.ts > last_ns || end_ns < first_ns || !covers;
  });
  RC_ASSERT(find_calls(store, filter) == expected);
}

} // namespace

TEST_CASE(
    "any calls give the same searches, times and joules live, stored and worked out by unit") {
  check_property([] {
    const RandomCalls random;
    const auto& story = random.story;
    const auto frames = story.frames();
    const Stored stored{frames};
    RC_ASSERT(find_calls(stored.store, {}) == random.calls);
    for (const auto& tree : {live_tree(frames), call_tree(stored.store)}) {
      assert_costs(tree, random.costs(0, RandomCalls::end, 0));
      RC_ASSERT(std::abs(tree.total().joules - 26) < 1e-9);
    }
    const int from = RandomCalls::pick(0, RandomCalls::end - 1);
    const int to = RandomCalls::pick(from + 1, RandomCalls::end);
    const int tid = RandomCalls::pick(10, 11);
    assert_costs(call_tree(stored.store, {{story.ns(from), story.ns(to)}, {.tid = tid}}),
                 random.costs(from, to, tid));
    assert_search(random, stored.store, from, to, tid);
  });
}
