#include <ergon/tests/sensors/replay/replayed.hpp>

#include <map>
#include <numeric>

using namespace ergon;
using namespace ergon::test;

TEST_CASE("a sensor's growing times give each tick's interval and CPU time") {
  const Replayed replayed{rapl_line(1, 10) + core_line(1, "a", 100, 0.25) +
                          core_line(1, "/b", 20, 0.5) + core_line(2, "/b", 30, 0.5) +
                          rapl_line(2, 12) + core_line(2, "a", 200, 1)};
  REQUIRE(replayed.joules() == Joules{10, 12});
  const auto& second = replayed.frames[1];
  CHECK(replayed.frames[0].tick.interval_ns == 1'000'000'000);
  CHECK(second.tick.interval_ns == 1'000'000'000);
  CHECK(second.tick.time_ns == 1'600'000'002'000'000'000);
  CHECK(second.rows() == *make_rows({{Kind::container, "a"}, {Kind::cgroup, "/b"}}));
  CHECK(second.shared_rows() == replayed.frames[0].shared_rows());
  CHECK(second.at(machine_row, Section::reading, "package_joules").marks == Mark::measured);
  CHECK(replayed.seconds(0, 4).value == 0.25);
  CHECK(replayed.seconds(1, 4).value == 0.75);
  CHECK(replayed.seconds(1, 5).value == 0);
  CHECK(replayed.cycles(1, targets_row).value == 230);
  CHECK(replayed.cycles(1, machine_row).value == 230);
  CHECK(replayed.cycles(1, other_row).value == 0);
  CHECK(replayed.cycles(1, idle_row).value == 0);
}

TEST_CASE("reports that start long after their sensor have no CPU time in the first tick") {
  const Replayed replayed{rapl_line(50, 1) + core_line(50, "a", 1, 0.5) + rapl_line(51, 1) +
                          core_line(51, "a", 1, 0.75)};
  CHECK(replayed.frames.at(0).tick.interval_ns == 1'000'000'000);
  CHECK_FALSE(replayed.seconds(0, 4).known());
  CHECK_FALSE(replayed.seconds(0, machine_row).known());
  CHECK(replayed.seconds(1, 4).value == 0.25);
}

TEST_CASE("times that do not grow are the tick's own, and no CPU time if they are its length") {
  const auto ticks = [](double enabled_seconds) {
    std::string text;
    for (const int second : {3, 6})
      text += hwpc_line(second, "all", hwpc_group("rapl", R"("RAPL_ENERGY_PKG":1)", 3)) +
              core_line(second, "a", 1, enabled_seconds);
    return text;
  };
  const Replayed filled{ticks(3)};
  CHECK(filled.frames.at(0).tick.interval_ns == 3'000'000'000);
  CHECK(filled.frames.at(1).find(Section::field, columns::cpu_seconds).empty());
  CHECK(Replayed{ticks(0.5)}.seconds(1, 4).value == 0.5);
}

TEST_CASE("after lost reports a tick keeps its own length, and its CPU time is an estimate") {
  std::string text;
  for (const int second : {1, 2, 3, 7, 8})
    text += rapl_line(second, 10) + core_line(second, "a", 1, second / 2.0);
  const Replayed replayed{text};
  CHECK(replayed.frames.at(3).tick.interval_ns == 1'000'000'000);
  CHECK(replayed.seconds(3, 4).value == 0.5);
  CHECK(replayed.seconds(3, 4).marks == Mark::estimated);
  CHECK(replayed.seconds(4, 4).marks == Mark::none);
  CHECK(replayed.heard.times(Anomaly::input_gaps) == 1);
}

TEST_CASE("a sensor that was held up has a long tick, and the registers give the frequency") {
  std::string text;
  std::int64_t before = 0;
  for (const std::int64_t second : {1, 2, 3, 7, 8}) {
    const auto tsc = 2'000'000'000 * (second - std::exchange(before, second));
    text += hwpc_line(second, "all",
                      hwpc_group("msr", fmt::format(R"("TSC":{},"APERF":30,"MPERF":20)", tsc),
                                 static_cast<double>(second)));
  }
  const Replayed replayed{text};
  CHECK(replayed.frames.at(3).tick.interval_ns == 4'000'000'000);
  CHECK(replayed.frames.at(3).at(machine_row, Section::reading, "frequency_hz").value == 3e9);
  CHECK(replayed.heard.times(Anomaly::input_gaps) == 0);
}

TEST_CASE("a restarted sensor's times start again") {
  const auto restarted = [](int second, int since) {
    return hwpc_line(second, "all", hwpc_group("rapl", R"("RAPL_ENERGY_PKG":1)", since)) +
           core_line(second, "a", 1, since / 4.0);
  };
  const Replayed replayed{restarted(1, 1) + restarted(2, 2) + restarted(3, 3) + restarted(60, 1) +
                          restarted(61, 2)};
  for (std::size_t tick = 0; tick < 5; ++tick) {
    CHECK(replayed.frames.at(tick).tick.interval_ns == 1'000'000'000);
    CHECK(replayed.seconds(tick, 4).value == 0.25);
  }
}

TEST_CASE("multiplexed counts are scaled by the tick's own share, and unknown if they never ran") {
  const auto tick = [](int second, double running_share) {
    return rapl_line(second, 1) +
           hwpc_line(second, "a",
                     hwpc_group("core", R"("cycles":100)", second / 2.0, running_share));
  };
  const Replayed replayed{tick(1, 1) + tick(2, 0.75) + tick(3, 0.5)};
  CHECK(replayed.cycles(0, 4).marks == Mark::none);
  CHECK(replayed.cycles(1, 4).value == 200);
  CHECK(replayed.cycles(1, 4).marks == Mark::scaled);
  CHECK_FALSE(replayed.cycles(2, 4).known());
  CHECK(replayed.heard.times(Anomaly::counters_scaled) == 1);
  CHECK(replayed.heard.times(Anomaly::counters_unscheduled) == 1);
}

TEST_CASE("a cgroup within a listed one counts once, and other is the rest of the machine") {
  const Replayed replayed{core_line(1, "all", 100, 1) + core_line(1, "/a", 30, 0.5) +
                          core_line(1, "/a/b/c", 20, 0.25) + core_line(1, "/ab", 5, 0.25) +
                          core_line(2, "all", 10, 2) + core_line(2, "/a", 11, 1)};
  CHECK(replayed.cycles(0, targets_row).value == 35);
  CHECK(replayed.cycles(0, other_row).value == 65);
  CHECK(replayed.cycles(1, other_row).value == 0);
  CHECK(replayed.seconds(0, machine_row).value == 0.75);
  CHECK(replayed.seconds(0, machine_row).marks == Mark::partial);
}

TEST_CASE("CSV files of groups are merged by time, and a missing socket leaves energy unknown") {
  const Replayed replayed{
      {"timestamp,sensor,target,socket,cpu,cycles,time_enabled,time_running\n"
       "1000,h,a,0,0,1,250000000,250000000\n1000,h,a,1,5,2,500000000,500000000\n"
       "2000,h,a,0,0,4,250000000,250000000\n",
       "timestamp,sensor,target,socket,cpu,faults,time_enabled,time_running\n"
       "1000,h,a,0,0,9,250000000,250000000\n",
       "timestamp,sensor,target,socket,cpu,RAPL_ENERGY_PKG,RAPL_ENERGY_PSYS,time_enabled\n"
       "1000,h,all,0,0,4294967296,21474836480,1000000000\n"
       "1000,h,all,1,5,8589934592,21474836480,1000000000\n"
       "2000,h,all,0,0,4294967296,21474836480,2000000000\n"},
      {.per_core = true}};
  REQUIRE(replayed.frames.size() == 2);
  std::map<std::string, double> parts;
  for (const auto& [column, figures] : replayed.frames[0].series())
    if (!column->whole())
      parts[fmt::format("{} {} {}", column->name, column->core, column->package)] =
          figures[machine_row].value;
  CHECK(parts == std::map<std::string, double>{{"cycles 0 -1", 1},
                                               {"cycles 5 -1", 2},
                                               {"faults 0 -1", 9},
                                               {"cpu_seconds 0 -1", 0.25},
                                               {"cpu_seconds 5 -1", 0.5},
                                               {"package_joules -1 0", 1},
                                               {"package_joules -1 1", 2}});
  CHECK(replayed.joules()[0] == 3);
  CHECK(replayed.frames[0].at(machine_row, Section::reading, "psys_joules").value == 5);
  CHECK(replayed.seconds(0, 4).value == 0.75);
  CHECK(std::isnan(replayed.joules()[1]));
  CHECK(replayed.heard.times(Anomaly::input_ticks_incomplete) == 1);
}

TEST_CASE("a table that joins the groups gives each target its own row, and the meter once") {
  const std::string header =
      "timestamp,sensor,target,socket,cpu,cycles,Rapl Energy Pkg,time_enabled,time_running\n";
  for (const std::string_view rows :
       {"{0},h,a,0,0,10,,2e8,2e8\n{0},h,b,0,0,20,,5e8,5e8\n{0},h,all,0,0,,{1},1e9,1e9\n",
        "{0},h,a,0,0,10,0,2e8,2e8\n{0},h,b,0,0,20,0,5e8,5e8\n{0},h,all,0,0,0,{1},1e9,1e9\n",
        "{0},h,a,0,0,10,{1},2e8,2e8\n{0},h,b,0,0,5,{1},1e8,1e8\n{0},h,b,0,1,15,{1},4e8,4e8\n"}) {
    CAPTURE(rows);
    auto text = header;
    for (const std::int64_t second : {1, 2})
      text += fmt::format(fmt::runtime(rows), first_report_ms + 1000 * second, second << 32);
    const Replayed replayed{text};
    REQUIRE(replayed.joules() == Joules{1, 2});
    CHECK(replayed.frames[1].tick.interval_ns == 1'000'000'000);
    CHECK(replayed.cycles(1, 4).value == 10);
    CHECK(replayed.cycles(1, 5).value == 20);
    CHECK(replayed.cycles(1, machine_row).value == 30);
    CHECK(replayed.cycles(1, machine_row).marks == Mark::none);
    CHECK(replayed.seconds(1, 5).value == 0.5);
    CHECK(replayed.heard.times(Anomaly::input_records_skipped) == 0);
  }
}

TEST_CASE("the recorded servers give their published totals") {
  const auto folder = shared_data("power/recorded-servers");
  if (!folder)
    return;
  for (const auto& [name, ticks, total] : {std::tuple{"xeon-stress-ng.jsonl", 2175, 637926},
                                           std::tuple{"broadwell-pods.jsonl", 390, 159552}}) {
    const Replayed replayed{ReplaySettings{{*folder / name}}};
    const auto joules = replayed.joules();
    CHECK(joules.size() == ticks);
    CHECK(std::lround(std::accumulate(joules.begin(), joules.end(), 0.0)) == total);
    CHECK(replayed.frames.at(0).tick.interval_ns == 3'000'000'000);
    CHECK_FALSE(replayed.seconds(0, first_target_row).known());
  }
}

TEST_CASE("PowerAPI's fixtures load, and the broken ones name what they lack") {
  const auto power = shared_data("power");
  if (!power)
    return;
  const auto folder = *power / "hwpc-powerapi-fixtures";
  const auto ticks = [](const std::vector<std::string>& paths) {
    return Replayed{ReplaySettings{paths}}.frames.size();
  };
  CHECK(ticks({*power / "hwpc-smartwatts-timeline/reports.jsonl"}) == 10);
  CHECK(ticks({folder / "hwpc.json"}) == 10);
  CHECK(ticks({folder / "hwpc_rapl_2_socket.json"}) == 53);
  CHECK(ticks({folder / "core2.csv", folder / "rapl2.csv", folder / "pcu2.csv"}) == 2);
  for (const std::string which : {"first", "second"}) {
    const Replayed replayed{
        ReplaySettings{{folder / "core2.csv", folder / ("rapl1_miss_" + which + ".csv")}}};
    CHECK(replayed.heard.times(Anomaly::input_ticks_incomplete) == 1);
  }
  for (const std::string column : {"sensor", "target", "timestamp"})
    CHECK_THROWS_WITH_AS(ticks({folder / ("bad_common_miss_" + column + ".csv")}),
                         doctest::Contains(("line 1: the header has no column '" + column).c_str()),
                         Error);
}
