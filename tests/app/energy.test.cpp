// Meters, formulas and formats together, through the command.

#include <ergon/tests/app/live/live.hpp>
#include <ergon/tests/support/scripted_rapl.hpp>

using namespace ergon;
using namespace ergon::test;

namespace {

void check_ticks_add_up(const std::string& output) {
  const auto machine = rows_of(output, "tick", "machine");
  const auto other = rows_of(output, "tick", "other");
  const auto idle = rows_of(output, "tick", "idle");
  REQUIRE(!machine.empty());
  for (std::size_t tick = 0; tick < machine.size(); ++tick)
    if (machine[tick]["power_source"] == "measured")
      REQUIRE(machine[tick]["targets_joules"].get<double>() +
                  other.at(tick)["joules"].get<double>() + idle.at(tick)["joules"].get<double>() ==
              doctest::Approx(machine[tick]["joules"].get<double>()).epsilon(1e-7));
}

double prediction_error(const std::string& output) {
  const auto ticks = rows_of(output, "tick", "machine");
  double sum = 0;
  for (const auto& tick : std::span{ticks}.subspan(10))
    sum += std::abs(tick["model_watts"].get<double>() - tick["watts"].get<double>());
  return sum / static_cast<double>(ticks.size() - 10);
}

} // namespace

TEST_CASE("with a meter, the learned formula is chosen, and its parts add up in every tick") {
  const ScriptedRapl rapl;
  on_each_backend([&](const Way& way) {
    const Program program;
    Watching monitor{way,
                     {program.name(), "--all", "--sysfs", rapl.path(), "--carbon-intensity", "500",
                      "--pue", "1.5"}};
    Started workload{program({"naps", "600", "spin", "200", "say", "done", "wait"}), way.user};
    workload.await_out("done");
    const auto results = monitor.stop();
    check_ticks_add_up(results.out);
    const auto machine = summary_of(results.out, "machine");
    CHECK(machine["formula"] == "learned");
    CHECK(machine.contains("model_watts"));
    CHECK(machine["watts"].get<double>() == near(20, 0.25));
    CHECK(machine["dram_watts"].get<double>() == near(4, 0.25));
    const double kwh =
        (machine["joules"].get<double>() + machine["dram_joules"].get<double>()) * 1.5 / 3.6e6;
    CHECK(machine["kwh"].get<double>() == near(kwh, 1e-4));
    CHECK(machine["co2e_grams"].get<double>() == near(500 * kwh, 1e-4));
    CHECK(contains(results.out, R"("power_source":"attributed")"));
  });
}

TEST_CASE("where RAPL is closed to a user, the figures are estimates and the remedy is given") {
  if (!as_root_or_skip("a file that is closed to us"))
    return;
  const ScriptedRapl rapl;
  std::filesystem::permissions(rapl.counter(), std::filesystem::perms::owner_all);
  const auto outcome =
      run(ergon_with({"run", "--sysfs", rapl.path(), "--format", "json", "true"}), User::ordinary);
  CHECK(json_lines(outcome.err).at(0)["power_source"] == "estimated");
  CHECK(contains(outcome.err, "ergon doctor"));
  CHECK(
      contains(run(ergon_with({"doctor", "--sysfs", rapl.path()}), User::ordinary).out, "udevadm"));
}

TEST_CASE("an external meter gives its device's fields, and run the whole machine's joules") {
  const auto outcome =
      run(ergon_with({"run", "--meter", "package=command:while :; do echo 50; sleep 0.1; done",
                      "--format", "json", "sleep", "0.3"}));
  const auto cost = json_lines(outcome.err).at(0);
  CHECK(cost["machine_joules"].get<double>() ==
        near(50 * cost["wall_seconds"].get<double>(), 0.05));
  CHECK(cost["joules"].get<double>() < cost["machine_joules"].get<double>());
}

TEST_CASE("what a monitor wrote replays to the same totals, in each format that can be read") {
  const ScriptedRapl rapl;
  for (const std::string format : {"json", "csv", "hwpc"}) {
    CAPTURE(format);
    const Scratch scratch;
    const auto file = (scratch.path() / "written").string();
    REQUIRE(run(ergon_with({"monitor", "--all", "--pid", "1", "-i", "50ms", "-d", "400ms",
                            "--sysfs", rapl.path(), "--format", format, "-o", file}))
                .status == 0);
    const auto replayed = run(ergon_with({"replay", file, "--format", "json"}));
    INFO(replayed.err);
    check_ticks_add_up(replayed.out);
    const auto machine = summary_of(replayed.out, "machine");
    const auto joules = machine["joules"].get<double>();
    CHECK(machine["watts"].get<double>() == near(20, 0.3));
    if (format == "json")
      CHECK(joules == near(summary_of(content_of(file), "machine")["joules"], 1e-6));
  }
}

TEST_CASE("on the recorded servers, the learned model has at most half of SmartWatts' error") {
  struct Recorded {
    const char* name;
    double joules;
    double smartwatts_error;
  };
  for (const auto& [name, joules, smartwatts_error] :
       {Recorded{"xeon-stress-ng.jsonl", 637'926, 7.19}, {"broadwell-pods.jsonl", 159'552, 9.41}}) {
    const auto file = shared_data(std::string{"power/recorded-servers/"} + name);
    if (!file)
      return;
    const Words without_pods{"sh", "-c", "\"$@\" | grep -v kind.:.container", "sh"};
    const auto outcome = run(without_pods + ergon_with({"replay", *file, "--format", "json"}));
    CHECK(std::round(summary_of(outcome.out, "machine")["joules"].get<double>()) == joules);
    CHECK(prediction_error(outcome.out) <= smartwatts_error / 2);
    check_ticks_add_up(outcome.out);
  }
}
