#include <ergon/formulas/power/estimator.hpp>

#include "rig.hpp"

namespace ergon::test {

TEST_CASE("estimate prices CPU time by the budget, and says what it assumed") {
  auto inputs = small_machine();
  inputs.machine.guest = true;
  Rig rig{{}, inputs};
  const auto frame = rig(Ticked{2}.cpu({1, 0.5, 0.25}));
  frame.check({37.5, 15, 2.5, 20, 10, 5});
  CHECK(frame.figure(machine_row).power_source() == "estimated");
  CHECK(frame.figure(row_a).power_source() == "estimated");
  CHECK(rig.choice.name == "estimate");
  CHECK(rig.heard.said("10 W idle and 50 W with all 4 hardware threads busy (a table)"));
  CHECK(rig.heard.said("a guest's"));
}

TEST_CASE("estimate leaves unknown what it cannot know") {
  auto inputs = small_machine();
  SUBCASE("idle power, under a TDP") {
    inputs.machine.budget = {std::nullopt, 80, "--tdp", true};
    Rig{{}, inputs}(Ticked{}.cpu({1, 0.5})).check({30, 30, 0, NAN, 20, 10});
  }
  SUBCASE("everything, in a replay") {
    inputs.machine_known = false;
    Rig rig{{}, inputs};
    rig(Ticked{}.cpu({1, 0.5})).check({NAN, NAN, NAN, NAN, NAN, NAN});
    CHECK(rig.heard.said("--tdp"));
  }
  SUBCASE("the machine, if only the targets are counted") {
    Rig{{}}(Ticked{}.cpu({1, 0.5, NAN})).check({NAN, 15, NAN, 10, 10, 5});
  }
  SUBCASE("activity, after the sensor failed") {
    Rig{{}}(Ticked{}).check({NAN, NAN, NAN, 10, NAN, NAN});
  }
}

TEST_CASE("tdp is the rating times its factor times the share of all threads") {
  // 65 W x 0.7 x (2 s of 4 threads x 2 s) = 11.375 W, for 2 s.
  Rig{{.model = sample_model("tdp")}}(Ticked{2}.cpu({2, 0, 4}))
      .check({68.25, 22.75, 45.5, NAN, 22.75, 0});
}

TEST_CASE("dvfs weighs f V^2 by the time at each frequency, and charges only for CPU time used") {
  // At 4 GHz a thread draws 65 x 0.7 / 4 = 11.375 W; at 1 GHz, (1/4) (0.6/1.2)^2 = 1/16 of that.
  Rig rig{{.model = sample_model("dvfs")}};
  CHECK(rig.formula->needs().frequency);
  auto frame = Ticked{}.cpu({1, 0});
  double joules = 0;
  SUBCASE("from cpufreq's statistics") {
    frame.reading("seconds_at_khz_1000000", 3).reading("seconds_at_khz_4000000", 1);
    frame.reading("frequency_hz", 2e9);
    joules = 11.375 * (3.0 / 16 + 1) / 4;
  }
  SUBCASE("between two of the table's frequencies") {
    frame.reading("frequency_hz", 3e9);
    joules = 11.375 * 0.75 * (1.05 / 1.2) * (1.05 / 1.2);
  }
  SUBCASE("above the table") {
    frame.reading("frequency_hz", 5e9);
    joules = 11.375 * 1.25;
  }
  rig(frame).check({joules, joules, 0, NAN, joules, 0});
}

TEST_CASE("dvfs without a frequency gives no joules, and says why") {
  Rig rig{{.model = sample_model("dvfs")}};
  CHECK_FALSE(rig(Ticked{}.cpu({1})).figure(row_a).known());
  CHECK(rig.heard.said("frequency is unknown"));
}

TEST_CASE("linear prices every event, under any of its names") {
  Rig rig{{.model = sample_model("linear")}};
  CHECK(rig.formula->needs().events ==
        std::vector<std::string>{"cache-misses", "cycles", "instructions"});
  auto frame = Ticked{0.5}.count("CPU_CLK_UNHALTED:THREAD_P", {2e9, 1e9, 1e9});
  frame.count("instructions", {5e9, 0, 0});
  SUBCASE("all counted") {
    rig(frame.count("LLC_MISSES", {0, 1e8, 0})).check({13, 7, 1, 5, 4, 3});
  }
  SUBCASE("one missing") {
    rig(frame).check({NAN, NAN, NAN, 5, NAN, NAN});
    CHECK(rig.heard.said("cache-misses is not counted"));
  }
}

TEST_CASE("a model that predicts 10,000 W is held to what the machine can draw") {
  Rig rig{{.model = sample_model("linear")}};
  rig(Ticked{}
          .count("cycles", {6e12, 2e12, 2e12})
          .count("instructions", {})
          .count("LLC_MISSES", {}))
      .check({95, 68, 17, 10, 51, 17});
  CHECK(rig.heard.times(Anomaly::predictions_clamped) == 1);
}

TEST_CASE("a negative price makes no row negative, and the rows still add up") {
  const Model model{.joules_per_event = {{"cpu_seconds", 10}, {"stalls", -1}}};
  Rig{{.model = model}}(Ticked{}.cpu({1, 0, 1}).count("stalls", {2, 0, 15}))
      .check({8, 8, 0, NAN, 8, 0});
}

TEST_CASE("cycles takes each core's polynomial whole, and shares it by cycles") {
  Rig rig{{.model = sample_model("cycles")}};
  const auto needs = rig.formula->needs();
  CHECK(needs.per_core);
  CHECK(needs.events == std::vector<std::string>{"cycles", "CPU_CLK_UNHALTED:REF_P"});
  const auto core = [](Ticked frame, int number, Amounts cycles, double multiplier) {
    frame.count("cycles", cycles, number);
    return frame.count("CPU_CLK_UNHALTED:REF_P",
                       {(cycles.a + cycles.b + cycles.other) / multiplier}, number);
  };
  SUBCASE("two cores at two frequencies") {
    // Multiplier 20 at 2e9/s: 16 - 4 = 12 W. Multiplier 19 takes 12's, at 1e9/s: 4 - 0.5 = 3.5 W.
    rig(core(core(Ticked{2}, 0, {3e9, 1e9}, 19.6), 1, {0, 1e9, 1e9}, 19))
        .check({91, 27.5, 3.5, 60, 18, 9.5});
  }
  SUBCASE("multipliers outside the table, and an idle core") {
    rig(core(core(core(Ticked{}, 0, {1e9}, 35), 1, {0, 1e9}, 8), 2, {}, 1))
        .check({40.5, 10.5, 0, 30, 7, 3.5});
  }
  SUBCASE("past the parabola's peak of 16 W") {
    rig(core(Ticked{}, 0, {5e9, 5e9}, 20)).check({46, 16, 0, 30, 8, 8});
    CHECK(rig.heard.times(Anomaly::predictions_clamped) == 1);
  }
  SUBCASE("without counts by core") {
    rig(Ticked{}.count("cycles", {1e9})).check({NAN, NAN, NAN, 30, NAN, NAN});
    CHECK(rig.heard.said("for each core"));
  }
}

TEST_CASE("disk power chooses its piece by bytes per second, whatever the interval") {
  Rig rig{{.model = sample_model("disk")}};
  CHECK(rig.choice.name == "estimate");
  CHECK(rig.formula->needs().events ==
        std::vector<std::string>{"disk-read-bytes", "disk-write-bytes"});
  // 2e7 bytes in 0.1 s: 0.8 + 0.4 = 1.2 W.
  rig(Ticked{0.1}.count("disk-read-bytes", {1.5e7, 0, 0.5e7}).count("disk-write-bytes", {0, 1e7}))
      .check({0.37, 0.29, 0.03, 0.05, 0.09, 0.2}, "disk_joules");
  rig(Ticked{10}.count("disk-read-bytes", {2e8}).count("disk-write-bytes", {}))
      .check({7, 2, 0, 5, 2, 0}, "disk_joules");
}

} // namespace ergon::test
