#include <ergon/tests/recording/calls/stored.hpp>

#include <ergon/bus/text.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sstream>

using namespace ergon;
using namespace ergon::test;
using namespace ergon::recording;

namespace {

using Spans = std::vector<std::pair<std::int64_t, std::int64_t>>;

struct ListedCall {
  int pid = 0;
  int tid = 0;
  int depth = 0;
  std::int64_t start = 0;
  std::int64_t end = 0;
  std::string name;
};

/// The calls as a trace's entries and exits.
std::vector<Frame> trace_of(const std::vector<ListedCall>& calls) {
  CallBatch batch{.begin_ns = 1, .end_ns = 20};
  std::map<std::pair<int, int>, std::map<std::pair<std::int64_t, int>, SymbolId>> threads;
  for (const auto& call : calls) {
    batch.symbols.push_back({call.name});
    auto& events = threads[{call.pid, call.tid}];
    events[{call.start, call.depth}] = static_cast<SymbolId>(batch.symbols.size());
    events[{call.end, -call.depth}] = 0;
  }
  for (const auto& [thread, events] : threads) {
    batch.calls.push_back({thread.first, thread.second});
    for (const auto& [when, symbol] : events)
      batch.calls.back().events.push_back({when.first, symbol});
  }
  Frame frame;
  frame.calls = {std::make_shared<const CallBatch>(std::move(batch))};
  return {frame};
}

std::vector<Frame> three_calls_at_depth_two() {
  return trace_of({{5, 7, 1, 1, 20, "outer"},
                   {5, 7, 2, 2, 6, "inner"},
                   {5, 7, 2, 9, 13, "inner"},
                   {5, 7, 2, 15, 19, "inner"}});
}

Spans spans_of(const std::vector<Call>& calls) {
  Spans spans;
  for (const auto& call : calls)
    spans.emplace_back(call.ts, call.ts + call.dur);
  return spans;
}

} // namespace

TEST_CASE("a trace's entries and exits give its processes, threads and published calls") {
  const auto published = shared_data("calls/tc-callstack/callstack2.published.csv");
  if (!published)
    return;
  auto text = content_of(*published);
  std::erase(text, '\r');
  auto spaced = text.substr(text.find('\n'));
  std::ranges::replace(spaced, ',', ' ');
  std::istringstream lines{spaced};
  std::vector<ListedCall> calls;
  for (ListedCall c; lines >> c.pid >> c.tid >> c.depth >> c.start >> c.end >> c.name;)
    calls.push_back(c);
  REQUIRE(calls.size() == 18);
  const Stored stored{trace_of(calls), true};
  const auto& store = stored.store;

  std::map<int, std::vector<int>> elements;
  std::string listed = "pid,tid,depth,start,end,name\n";
  for (const auto& process : store.processes()) {
    for (const auto* thread : process.threads) {
      CHECK(thread->pid == process.pid);
      elements[process.pid].push_back(thread->tid);
      for (std::uint32_t depth = 1; depth <= 4; ++depth)
        for (const auto& call : find_calls(store, {{1, 20}, {thread->pid, thread->tid}, depth}))
          listed += fmt::format("{},{},{},{},{},{}\n", call.pid, call.tid, call.depth, call.ts,
                                call.ts + call.dur, store.names().symbol(call.symbol).name);
    }
  }
  CHECK(elements == std::map<int, std::vector<int>>{{1, {2, 3}}, {5, {6, 7}}});
  CHECK(contains(store.host(), ".ergon"));
  CHECK(listed == text);
  CHECK(stored.csv("SELECT pid, tid, depth, ts AS start, ts + dur AS \"end\", name FROM calls "
                   "ORDER BY 1, 2, 3, 4") == text);
}

TEST_CASE("a range returns whole calls, and both its ends count") {
  const Stored stored{three_calls_at_depth_two(), true};
  for (const auto& [first, last, expected] :
       std::vector<std::tuple<int, int, Spans>>{{1, 1, {}},
                                                {1, 2, {{2, 6}}},
                                                {1, 4, {{2, 6}}},
                                                {4, 10, {{2, 6}, {9, 13}}},
                                                {6, 8, {{2, 6}}},
                                                {21, 23, {}},
                                                {1, 20, {{2, 6}, {9, 13}, {15, 19}}}}) {
    INFO(first, "..", last);
    CHECK(spans_of(find_calls(stored.store, {{first, last}, {5, 7}, 2})) == expected);
    CHECK(stored.csv(
              fmt::format("SELECT count(*) AS n FROM calls({}, {}) WHERE tid = 7 AND depth = 2",
                          first, last)) == fmt::format("n\n{}\n", expected.size()));
  }
}

TEST_CASE("a resolution returns the calls that cover one of its points, or the range's end") {
  const Stored stored{three_calls_at_depth_two(), true};
  const auto at = [&](TimeRange range, std::int64_t resolution) {
    return spans_of(find_calls(stored.store, {range, {5, 7}, 2, resolution}));
  };
  CHECK(at({1, 20}, 10) == Spans{{9, 13}});
  CHECK(at({1, 20}, 5) == Spans{{2, 6}, {9, 13}, {15, 19}});
  CHECK(at({1, 20}, 7) == Spans{});
  CHECK(at({1, 16}, 100) == Spans{{15, 19}});
  CHECK(at({4, 20}, 100) == Spans{{2, 6}});
  CHECK(stored.csv("SELECT ts, depth FROM calls(1, 20, 10)") == "ts,depth\n1,1\n9,2\n");
}

TEST_CASE("the next call is the first that starts at or after a time") {
  const Stored stored{three_calls_at_depth_two(), true};
  for (const auto& [from, expected] : std::vector<std::pair<int, Spans>>{
           {1, {{2, 6}}}, {2, {{2, 6}}}, {6, {{9, 13}}}, {13, {{15, 19}}}, {19, {}}}) {
    CAPTURE(from);
    const auto call = next_call(stored.store, stored.store.threads().at(0), 2, from);
    CHECK((call ? spans_of({*call}) : Spans{}) == expected);
    CHECK(stored.csv(fmt::format("SELECT ts FROM calls WHERE tid = 7 AND depth = 2 AND ts >= {} "
                                 "ORDER BY ts LIMIT 1",
                                 from)) ==
          (expected.empty() ? "ts\n" : fmt::format("ts\n{}\n", expected[0].first)));
  }
}

TEST_CASE("searches, profiles and queries of calls can be cancelled") {
  const Stored stored{usual_story().frames()};
  std::stop_source source;
  CallSearch search{stored.store, {.stop = source.get_token()}};
  CHECK(!search.next().empty());
  Query query{stored.path, "SELECT * FROM flat_profile", source.get_token()};
  source.request_stop();
  CHECK_THROWS_AS(std::ignore = search.next(), Cancelled);
  CHECK_THROWS_AS(std::ignore = call_tree(stored.store, {.stop = source.get_token()}), Cancelled);
  CHECK_THROWS_AS(query.next(), Error);
}

TEST_CASE("a call that never closed has no duration, and counts to the recording's end") {
  CallStory story{{{}, {}, {}}};
  story.steps(10, {{5, "main"}, {6, "leaf"}, {7, ""}});
  const Stored stored{story.frames()};
  CHECK(stored.csv("SELECT name, dur FROM calls(2500000000, 2600000000)") == "name,dur\nmain,-1\n");
  live_and_stored(story, [&](const CallTree& tree) {
    CHECK(rows_by_name(tree).at("main").total.ns == story.ns(25));
  });
}

TEST_CASE("a recording without calls has their tables, empty") {
  const Recorded recorded;
  recorded.write({frame_of(second_ns, second_ns, 1, 2)});
  for (const auto* table : {"calls", "samples", "flat_profile", "call_tree"})
    CHECK(recorded.csv(fmt::format("SELECT count(*) AS n FROM {}", table)) == "n\n0\n");
}

TEST_CASE("damaged calls are an error, and never a wrong figure") {
  for (const auto* damage :
       {"UPDATE call_blocks SET data = substr(data, 1, 12), head = substr(head, 1, 12)",
        "UPDATE call_blocks SET head = data, data = head", "DELETE FROM symbols WHERE id > 1",
        "UPDATE call_blocks SET last_ns = first_ns", "UPDATE call_blocks SET first_ns = -9e18",
        "INSERT INTO stacks VALUES (1, 7, 1)"}) {
    const Recorded recorded;
    recorded.write(usual_story().frames());
    recorded.alter(damage);
    for (const auto* sql : {"SELECT * FROM calls", "SELECT * FROM flat_profile"}) {
      INFO(std::string{damage}, ": ", std::string{sql});
      CHECK_THROWS_WITH_AS(std::ignore = recorded.csv(sql), doctest::Contains{"damaged"}, Error);
    }
  }
}
