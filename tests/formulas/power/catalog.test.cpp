#include <ergon/formulas/power/catalog.hpp>

#include <ergon/bus/error.hpp>

#include "rig.hpp"

namespace ergon::test {

TEST_CASE("auto takes the best formula that the inputs support, and asks only for what exists") {
  Rig counted{{}, small_machine({"package"}, true)};
  CHECK(counted.choice.name == "learned");
  CHECK(counted.heard.said("package meter's reading above idle, by a model of hardware counters"));
  CHECK(counted.formula->needs().events ==
        std::vector<std::string>{"cycles", "instructions", "cache-misses"});
  CHECK_FALSE(counted.formula->needs().frequency);

  Rig timed{{}, small_machine({"package"})};
  CHECK(timed.heard.said("CPU time, as there are no counters"));
  CHECK(timed.formula->needs().events.empty());
  CHECK(timed.formula->needs().frequency);
  CHECK(timed.formula->needs().machine);

  CHECK_FALSE(Rig{{}}.formula->needs().machine);
}

TEST_CASE("a model file names the formula unless the user does") {
  CHECK(Rig{{.model = sample_model("dvfs")}}.choice.name == "dvfs");
  Rig rig{{.formula = "tdp", .model = sample_model("dvfs")}, small_machine({"package"})};
  CHECK(rig.choice.name == "tdp");
  CHECK(rig.heard.said("does not use the package's meter"));
}

TEST_CASE("--tdp wins over a model file's rating, and that over the machine's own limit") {
  const PowerSettings settings{.model = Model{.tdp_watts = 100, .tdp_factor = 1}};
  auto inputs = small_machine();
  inputs.machine.budget = {std::nullopt, 40, "powercap", true};
  CHECK(Rig{settings, inputs}(Ticked{}.cpu({1})).figure(row_a).value == 25);
  inputs.machine.budget.origin = "--tdp";
  Rig given{settings, inputs};
  CHECK(given(Ticked{}.cpu({1})).figure(row_a).value == 10);
  CHECK(given.heard.said("40 W with all 4 hardware threads busy (--tdp)"));
  Rig linear{{.model = sample_model("linear")}, inputs};
  CHECK(linear.heard.said("the formula linear does not use --tdp"));
}

TEST_CASE("frozen without a model, each meter is shared by CPU time above the idle power given") {
  Rig rig{{.frozen = true, .idle_watts = {{"package", 10}, {"dram", 2}}},
          small_machine({"package", "dram"})};
  CHECK(rig.choice.name == "share");
  for (int tick = 0; tick < 50; ++tick)
    rig(Ticked{}.reading("package_joules", 30).reading("dram_joules", 7).cpu({}));
  const auto frame =
      rig(Ticked{}.cpu({2, 1}).reading("package_joules", 40).reading("dram_joules", 8));
  frame.check({40, 30, 0, 10, 20, 10});
  frame.check({8, 6, 0, 2, 4, 2}, "dram_joules");
}

TEST_CASE("a choice that cannot work is refused, with what is missing") {
  const auto refuses = [](const PowerSettings& settings, const char* cause,
                          const PowerInputs& inputs = small_machine()) {
    CHECK_THROWS_WITH_AS(Rig(settings, inputs), doctest::Contains(cause), UsageError);
  };
  refuses({.formula = "lerned"}, "did you mean 'learned'");
  refuses({.formula = "learned"}, "needs a meter");
  refuses({.formula = "share"}, "needs a meter");
  refuses({.formula = "dvfs"}, "conf/dvfs.json");
  refuses({.formula = "linear"}, "conf/linear.json");
  refuses({.formula = "cycles"}, "conf/cycles.json");
  refuses({.formula = "tdp"}, "--tdp", {.machine_known = false});
  refuses({.carbon_g_per_kwh = -1}, "--carbon-intensity must be from 0 to 5000, not -1");
  refuses({.pue = 0.9}, "--pue must be from 1 to 10, not 0.9");
  refuses({.pue = NAN}, "--pue");
  refuses({.formula = "learned", .frozen = true}, "--model");
  refuses({}, "--tdp must be", {.machine = {.budget = {.max_watts = -5, .rated = true}}});
}

TEST_CASE("with only a wall meter, joules stay an estimate and the wall's reading is shared") {
  Rig rig{{}, small_machine({"wall"})};
  CHECK(rig.choice.name == "estimate");
  const auto frame = rig(Ticked{}.cpu({2, 1}).reading("wall_joules", 120));
  frame.check({40, 30, 0, 10, 20, 10});
  CHECK(frame.figure(machine_row).power_source() == "estimated");
  CHECK(frame.figure(machine_row, "wall_joules").value == 120);
  CHECK(frame.figure(row_b, "wall_joules").value > 0);
  CHECK(frame.figure(row_a, "wall_joules").value ==
        doctest::Approx(2 * frame.figure(row_b, "wall_joules").value));
  CHECK(frame.figure(row_a, "wall_joules").power_source() == "attributed");
}

TEST_CASE("a GPU's reading is shared by use, above what it drew unused") {
  Rig rig{{}, small_machine({"gpu0"})};
  const auto tick = [&](double joules, Amounts use) {
    return rig(Ticked{}.reading("gpu0_joules", joules).with({Section::reading, "gpu0_use"}, use));
  };
  tick(200, {3, 1}).check({200, 200, 0, 0, 150, 50}, "gpu0_joules");
  tick(40, {}).check({40, 0, 0, 40, 0, 0}, "gpu0_joules");
  tick(240, {2, 1, 1}).check({240, 150, 50, 40, 100, 50}, "gpu0_joules");
  tick(90, {NAN, NAN, NAN}).check({90, NAN, NAN, NAN, NAN, NAN}, "gpu0_joules");
  const auto unread = tick(NAN, {1});
  unread.check({90, 50, 0, 40, 50, 0}, "gpu0_joules");
  CHECK(unread.figure(machine_row, "gpu0_joules").power_source() == "estimated");
}

TEST_CASE("carbon adds devices that do not overlap, and takes a wider meter alone") {
  const PowerSettings settings{.carbon_g_per_kwh = 400, .pue = 1.5};
  auto tick = Ticked{3600}.cpu({3600}).with({Section::reading, "gpu0_use"}, {1});
  tick.reading("package_joules", 360e3).reading("dram_joules", 36e3).reading("gpu0_joules", 324e3);
  const auto check = [](const Ticked& frame, double kwh) {
    CHECK(frame.figure(machine_row, "kwh").value == doctest::Approx(kwh));
    CHECK(frame.figure(machine_row, "co2e_grams").value == doctest::Approx(400 * kwh));
    CHECK(frame.figure(row_a, "kwh").value + frame.figure(idle_row, "kwh").value ==
          doctest::Approx(kwh));
  };
  SUBCASE("the parts") {
    Rig rig{settings, small_machine({"package", "dram", "gpu0"})};
    check(rig(tick), 0.3);
    CHECK(rig.heard.said("package + dram + gpu0, times a PUE of 1.5"));
  }
  SUBCASE("the wall") {
    Rig rig{settings, small_machine({"package", "dram", "gpu0", "psys", "wall"})};
    check(rig(tick.reading("psys_joules", 800e3).reading("wall_joules", 1080e3)), 0.45);
    CHECK(rig.heard.said("energy of wall, times"));
  }
  SUBCASE("a battery that is not in use") {
    Rig rig{settings, small_machine({"package", "dram", "battery"})};
    check(rig(tick), 0.165);
    CHECK(rig.heard.said("no figure, kwh counts the energy of package + dram,"));
  }
  SUBCASE("a part that cannot be read") {
    const auto frame = Rig{settings, small_machine({"package", "gpu1"})}(tick);
    check(frame, 0.15);
    CHECK(frame.figure(machine_row, "kwh").has(Mark::partial));
  }
}

TEST_CASE("there are no grams without a carbon intensity, and no kWh unless asked for") {
  const auto frame = Rig{{.pue = 1.8}}(Ticked{}.cpu({1}));
  CHECK(frame.figure(row_a, "kwh").value * 1e6 == doctest::Approx(5));
  CHECK(frame.find(Section::field, "co2e_grams").empty());
  CHECK(Rig{{}}(Ticked{}.cpu({1})).find(Section::field, "kwh").empty());
}

} // namespace ergon::test
