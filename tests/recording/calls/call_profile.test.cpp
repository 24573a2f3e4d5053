#include <ergon/tests/recording/calls/stored.hpp>

using namespace ergon;
using namespace ergon::test;
using namespace ergon::recording;

namespace {

constexpr std::int64_t tenth_ns = 100'000'000;

void check_joules(const CallTree& tree, const std::map<std::string, double>& expected) {
  const auto rows = rows_by_name(tree);
  CHECK(rows.size() == expected.size());
  for (const auto& [name, joules] : expected) {
    CAPTURE(name);
    CHECK(rows.at(name).self.joules == doctest::Approx(joules));
  }
}

} // namespace

TEST_CASE("the flat profile has exact calls and times, and a recursion's total counts once") {
  live_and_stored(usual_story(), [](const CallTree& tree) {
    std::vector<std::tuple<std::string, int, int, int>> rows;
    double percent = 0;
    for (const auto& row : flat_profile(tree)) {
      rows.emplace_back(tree.functions[row.function].name, row.self.calls, row.self.ns / tenth_ns,
                        row.total.ns / tenth_ns);
      percent += tree.percent(row.self);
    }
    CHECK(rows == decltype(rows){{"wait", 1, 8, 8},
                                 {"leaf(int)", 3, 6, 6},
                                 {"work", 2, 4, 5},
                                 {"worker", 1, 4, 6},
                                 {"main", 1, 2, 18}});
    CHECK(percent == doctest::Approx(100));
    CHECK(costs_by_path(tree).at("main;work;work;leaf(int)").ns == tenth_ns);
  });
}

TEST_CASE("each tick's joules go by the time on a CPU, and a waiting function gets none") {
  live_and_stored(usual_story(), [](const CallTree& tree) {
    check_joules(tree,
                 {{"main", 1.5}, {"work", 2}, {"leaf(int)", 4.5}, {"wait", 0}, {"worker", 2}});
    CHECK(tree.total().joules == doctest::Approx(10));
    CHECK(tree.basis.joules(tree.total()).power_source() == "attributed");
  });
}

TEST_CASE("the CPU clock leaves out waiting") {
  const Stored stored{usual_story().frames()};
  const auto rows = rows_by_name(call_tree(stored.store, {.clock = CallClock::cpu}));
  CHECK(rows.at("wait").self.ns == 0);
  CHECK(rows.at("wait").self.calls == 1);
  CHECK(rows.at("main").total.ns == 10 * tenth_ns);
}

TEST_CASE("calls that come with their thread's CPU clock get joules from it") {
  CallStory story{{{8, Mark::estimated}}};
  story.step(10, 0, "busy", 50);
  story.step(10, 3, "wait", 53);
  story.step(10, 8, "", 54);
  story.step(10, 8, "", 54);
  live_and_stored(story, [](const CallTree& tree) {
    CHECK(tree.basis.clock == CallClock::cpu);
    CHECK(rows_by_name(tree).at("wait").self.ns == tenth_ns);
    check_joules(tree, {{"busy", 6}, {"wait", 2}});
    CHECK(tree.basis.joules({}).power_source() == "estimated");
  });
}

TEST_CASE(
    "between two readings of the CPU clock, time is used in the ticks in which the thread ran") {
  CallStory story{{{2, Mark::estimated}, {0, Mark::estimated}, {8, Mark::estimated}}};
  story.step(10, 0, "long", 50);
  story.step(10, 29, "", 60);
  story.runs(10, 0, 2);
  story.runs(10, 21, 29);
  story.cpu_seconds = 0.2;
  live_and_stored(story, [](const CallTree& tree) { check_joules(tree, {{"long", 10}}); });
  const Stored stored{story.frames()};
  for (const auto& [from, to, used] : {std::array{0, 20, 2}, {12, 19, 0}, {22, 30, 7}, {1, 25, 5}})
    CHECK(call_tree(stored.store, {{from * tenth_ns, to * tenth_ns}}).total().cpu_ns ==
          used * tenth_ns);
}

TEST_CASE("without CPU time, joules are null") {
  auto story = usual_story();
  story.scheduled = false;
  live_and_stored(story, [](const CallTree& tree) {
    CHECK(!tree.basis.joules(tree.total()).known());
    CHECK(tree.total().ns == 24 * tenth_ns);
  });
  CHECK(
      Stored{story.frames()}.csv(
          "SELECT DISTINCT self_joules j, total_joules t, self_cpu_ns c, power_source s, samples n "
          "FROM flat_profile") == "j,t,c,s,n\n,,,,\n");
}

TEST_CASE(
    "the probe's cost is subtracted, and it and the code outside calls have their own joules") {
  CallStory story{{{10, Mark::estimated}}};
  story.steps(10, {{1, "main"}, {2, "leaf"}, {6, ""}, {9, ""}});
  story.runs(10, 0, 10);
  story.cpu_seconds = 1;
  story.batch_at(0).probe_inside_ns = tenth_ns;
  story.batch_at(0).probe_outside_ns = 0.5 * tenth_ns;
  live_and_stored(story, [](const CallTree& tree) {
    CHECK(rows_by_name(tree).at("leaf").self.ns == 3 * tenth_ns);
    CHECK(rows_by_name(tree).at("main").self.ns == 250'000'000);
    CHECK(tree.basis.probe_ns == 250'000'000);
    check_joules(tree, {{"main", 2.5}, {"leaf", 3}, {"[probe]", 2.5}, {"[no function]", 2}});
  });
}

TEST_CASE("samples share the joules of their own target and tick") {
  CallStory story{{{6, Mark::estimated}, {1, Mark::estimated}}};
  story.joules_of_b = 5;
  story.sample(10, 1, {"main", "early"});
  story.sample(11, 2, {"main", "early"});
  story.sample(10, 3, {"main"});
  story.sample(20, 4, {"other"});
  story.sample(10, 15, {"main", "late"});
  live_and_stored(story, [](const CallTree& tree) {
    check_joules(tree,
                 {{"early", 4}, {"main", 2}, {"late", 1}, {"other", 5}, {"[no function]", 5}});
    CHECK(rows_by_name(tree).at("main").total.samples == 4);
  });
  CHECK(Stored{story.frames()}.csv("SELECT tid, name, stack FROM samples WHERE ts > 1e9") ==
        "tid,name,stack\n10,late,\"main;late\"\n");
}

TEST_CASE("joules are partial if a tick had none, and null if all had none") {
  for (const bool some : {true, false}) {
    CallStory story{{some ? Figure{3, Mark::estimated} : Figure{}, {}}};
    story.sample(10, 1, {"main"});
    story.sample(10, 11, {"main"});
    live_and_stored(story, [&](const CallTree& tree) {
      const auto joules = tree.basis.joules(tree.total());
      CHECK(joules.known() == some);
      CHECK((!some || (joules.value == doctest::Approx(3) && joules.has(Mark::partial))));
    });
  }
}

TEST_CASE("a sample without a stack has an unknown frame, and is never dropped") {
  CallStory story{{{1, Mark::estimated}}};
  story.sample(10, 1, {});
  story.sample(10, 2, {"main"});
  live_and_stored(story, [](const CallTree& tree) {
    CHECK(rows_by_name(tree).at("[unknown]").self.samples == 1);
    CHECK(tree.unnamed_share() == doctest::Approx(0.5));
  });
}

TEST_CASE("a name that comes late reaches the samples that were taken before it") {
  CallStory story{{{1, Mark::estimated}, {1, Mark::estimated}}};
  story.sample(10, 1, {"main", "stand-in", "leaf"});
  story.sample(10, 11, {"main", "generated", "leaf"});
  story.batch_at(11).renamed = {{story.symbol("stand-in"), {"generated", "/bin/a"}}};
  live_and_stored(story, [](const CallTree& tree) {
    CHECK(tree.nodes.size() == 4);
    CHECK(costs_by_path(tree).at("main;generated;leaf").samples == 2);
  });
}

TEST_CASE("a range and a choice of threads get their part of each tick's joules") {
  const Stored stored{usual_story().frames()};
  check_joules(call_tree(stored.store, {.threads = {.name = "thread11"}}),
               {{"worker", 2}, {"leaf(int)", 1}});
  check_joules(call_tree(stored.store, {{5 * tenth_ns, 15 * tenth_ns}, {.tid = 10}}),
               {{"main", 0}, {"work", 0.5}, {"wait", 0}, {"leaf(int)", 1}});
  CHECK(stored.csv("SELECT name, calls, self_ns FROM flat_profile(500000000, 700000000, 10, 11)") ==
        "name,calls,self_ns\nleaf(int),0,100000000\nworker,0,100000000\n");
}

TEST_CASE("paths past the limit count in their caller, and are counted") {
  CallNames names;
  names.add(CallBatch{.symbols = {{"f"}}, .stacks = {{0, 1}, {1, 1}, {2, 1}, {3, 1}}});
  CallLedger ledger{names, true, 6};
  for (StackId stack = 1; stack <= 4; ++stack)
    ledger.add(Sample{.stack = stack}, ledger.account_of({}));
  const auto tree = ledger.tree(CallClock::cpu);
  CHECK(costs_by_path(tree).at("f;f").samples == 3);
  CHECK(tree.basis.folded == 2);
  const Sample huge{.stack = 1, .count = 1ULL << 62};
  ledger.add(huge, 0);
  CHECK_THROWS_AS(ledger.add(huge, 0), Error);
}
