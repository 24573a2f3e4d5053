#include <ergon/tests/reporters/written.hpp>

using namespace ergon;
using namespace ergon::test;

namespace {

const Topology two_sockets{{{0, 0, 0}, {1, 1, 1}, {2, 0, 0}, {3, 1, 1}}, 2};

std::string report_of(std::string_view target, std::string_view groups, int late_ms = 0) {
  return R"({"timestamp":)" + std::to_string(1700000000000 + late_ms) +
         R"(,"sensor":"h","target":")" + std::string{target} +
         R"(","interval_ns":2000000000,"groups":{)" + std::string{groups} + "}}\n";
}

const std::string whole_tick = R"("time_enabled":2000000000,"time_running":2000000000)";

} // namespace

TEST_CASE("HWPC reports have the meter and registers under all, and counters under each target") {
  auto frame = frame_of({{Kind::app, "all"}, {Kind::aggregate, "sum"}});
  fill(frame, {Section::reading, "package_joules", "J"}, {{0, {1.5}}});
  fill(frame, {.section = Section::reading, .name = "package_joules", .package = 1}, {{0, {1}}});
  fill(frame, {Section::counter, "msr/aperf/"}, {{0, {8}}, {4, {1}}});
  fill(frame, cycles_column, {{2, {3}}, {4, {7}}, {5, {7}}});
  fill(frame, seconds_column, {{4, {0.25}}});
  CHECK(
      written({"hwpc", true, two_sockets, "h"}, {frame}) ==
      report_of("all", R"("rapl":{"0":{"0":{"RAPL_ENERGY_PKG":6442450944,)" + whole_tick +
                           R"(}}},"msr":{"0":{"0":{"APERF":8,)" + whole_tick + "}}}") +
          report_of(
              "all#2",
              R"("core":{"0":{"0":{"cycles":7,"time_enabled":250000000,"time_running":250000000}}})") +
          report_of("[other]", R"("core":{"0":{"0":{"cycles":3}}})"));
}

TEST_CASE("HWPC reports are by socket where the counters are by core") {
  auto frame = frame_of({{Kind::app, "a"}});
  fill(frame, {Section::reading, "package_joules", "J"}, {{0, {3}}});
  fill(frame, cycles_column, {{4, {30}}});
  for (const int part : {0, 1}) {
    fill(frame, {.section = Section::reading, .name = "package_joules", .package = part},
         {{0, {part + 1.0}}});
    fill(frame, {.section = Section::counter, .name = "cycles", .core = part},
         {{4, {10.0 + 10 * part}}});
  }
  CHECK(written({"hwpc", true, two_sockets, "h"}, {frame}) ==
        report_of("all", R"("rapl":{"0":{"0":{"RAPL_ENERGY_PKG":4294967296,)" + whole_tick +
                             R"(}},"1":{"1":{"RAPL_ENERGY_PKG":8589934592,)" + whole_tick + "}}}") +
            report_of("a", R"("core":{"0":{"0":{"cycles":10}},"1":{"1":{"cycles":20}}})"));
  CHECK(hwpc_needs(two_sockets).per_core);
  CHECK_FALSE(hwpc_needs({{{0, 0, 0}, {1, 1, 0}}, 2}).per_core);
}

TEST_CASE("an estimate is no RAPL group, and ticks within a millisecond stay apart") {
  auto frame = frame_of({{Kind::app, "a"}});
  fill(frame, joules_column, {{0, {5, Mark::estimated}}});
  fill(frame, cycles_column, {{4, {1}}});
  const auto* const core = R"("core":{"0":{"0":{"cycles":1}}})";
  CHECK(written({.format = "hwpc", .host = "h"}, {frame, frame}) ==
        report_of("a", core) + report_of("a", core, 1));
}
