#include "scripted_power.hpp"

#include <csignal>

namespace ergon::test {

namespace {

/// Ergon's own output from a machine that draws 20 W, and 12 W more for each busy thread.
std::string linear_recording(int ticks) {
  std::string text;
  for (int tick = 1; tick <= ticks; ++tick) {
    const double busy = 0.5 * (tick % 7);
    const auto opening = fmt::format(
        R"({{"type":"tick","time_ns":{}000000000,"interval_ns":1000000000,)", 1'700'000'000 + tick);
    text += fmt::format(R"({}"kind":"app","target":"a","cpu_seconds":{}}})", opening, busy) + '\n';
    text += fmt::format(R"({}"kind":"machine","target":"machine","cpu_seconds":{},"joules":{},)"
                        R"("power_source":"measured"}})",
                        opening, busy, 20 + 12 * busy) +
            '\n';
  }
  return text;
}

Json package_weights(const std::filesystem::path& model) {
  const auto file = Json::parse(content_of(model));
  CHECK(file["version"] == 1);
  return file["learned"]["package"];
}

std::ptrdiff_t files_in(const Scratch& scratch) {
  return std::distance(std::filesystem::directory_iterator{scratch.path()}, {});
}

} // namespace

TEST_CASE("a model calibrated from a recording gives joules on a machine without a meter") {
  const Scratch scratch;
  const std::string recording = scratch.write("ticks.jsonl", linear_recording(70));
  const std::string model = scratch.path() / "model.json";
  const auto fitted = run(ergon_with({"calibrate", recording, "-o", model}));
  REQUIRE_MESSAGE(fitted.status == 0, fitted.err);
  CHECK(fitted.err.empty());
  CHECK(contains(fitted.out, "left out of the fit"));
  CHECK(contains(fitted.out, "package       70     38.00 W"));
  CHECK(files_in(scratch) == 2);
  const auto weights = package_weights(model);
  CHECK(weights["idle_watts"] == doctest::Approx(20).epsilon(0.01));
  CHECK(weights["joules_per_event"]["cpu_seconds"] == doctest::Approx(12).epsilon(0.01));

  const auto replayed = run(ergon_with({"replay", recording, "--model", model, "--format=json"}));
  CHECK(rows_of(replayed.out, "tick", "a").at(0)["joules"] == doctest::Approx(6).epsilon(0.02));

  Started busy{{workload_program(), "say", "ready", "spin", "60000"}};
  busy.await_out("ready");
  const auto pid = std::to_string(busy.pid());
  const auto live =
      run(ergon_with({"monitor", "-p", pid, "-d", "300ms", "--model", model, "--format=json"}) +
          without_meters(scratch));
  const auto summary = summary_of(live.out, pid);
  CHECK(summary["formula"] == "learned");
  CHECK(summary["power_source"] == "estimated");
  CHECK(summary["joules"] ==
        doctest::Approx(12 * summary["cpu_seconds"].get<double>()).epsilon(0.02));
}

TEST_CASE("models of the recorded servers beat a constant on data left out, and replay") {
  for (const auto* name : {"xeon-stress-ng.jsonl", "broadwell-pods.jsonl"}) {
    const auto recording = shared_data(std::string{"power/recorded-servers/"} + name);
    if (!recording)
      return;
    const Scratch scratch;
    const std::string model = scratch.path() / "model.json";
    const auto fitted = run(ergon_with({"calibrate", *recording, "-o", model}));
    REQUIRE(fitted.status == 0);
    CHECK(!contains(fitted.err, "hardly better"));
    CHECK(contains(fitted.out, "\ndram "));
    const auto replayed =
        run(ergon_with({"replay", *recording, "--model", model, "--format=json", "--summary"}));
    const auto machine = summary_of(replayed.out, "machine");
    CHECK(machine["model_watts"] == doctest::Approx(machine["watts"].get<double>()).epsilon(0.03));
  }
}

TEST_CASE("a live calibration finds the idle power and the price of CPU time of a scripted meter") {
  ScriptedPower power;
  const std::string model = power.tree.path() / "model.json";
  Started calibrating{ergon_with({"calibrate", "-d", "4s", "-o", model, "--backend=procfs"}) +
                      power.sysfs() + power.procfs()};
  power.follow(calibrating.pid());
  const auto outcome = calibrating.finish();
  REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  const auto weights = package_weights(model);
  CHECK(weights["idle_watts"] == doctest::Approx(ScriptedPower::idle_watts).epsilon(0.1));
  const double one_thread_watts =
      weights["joules_per_event"]["cpu_seconds"].get<double>() + weights.value("wake_watts", 0.0);
  CHECK(one_thread_watts == doctest::Approx(ScriptedPower::joules_per_cpu_second).epsilon(0.25));
}

TEST_CASE("an interrupted calibration leaves the old model as it was, and no other file") {
  ScriptedPower power;
  const Scratch scratch;
  const std::string model = scratch.write("model.json", "kept");
  Started calibrating{ergon_with({"calibrate", "-o", model, "--force", "--backend=procfs"}) +
                      power.sysfs() + power.procfs()};
  const auto threads = fmt::format("/proc/{}/task", calibrating.pid());
  REQUIRE(eventually(
      [&] { return std::distance(std::filesystem::directory_iterator{threads}, {}) > 1; }));
  calibrating.signal(SIGINT);
  const auto outcome = calibrating.finish();
  CHECK(outcome.status == 130);
  CHECK(contains(outcome.err, "no model is written"));
  CHECK(content_of(model) == "kept");
  CHECK(files_in(scratch) == 1);
}

TEST_CASE("a calibration that cannot succeed says why, and writes nothing") {
  const Scratch scratch;
  const std::string model = scratch.path() / "model.json";
  const std::string old = scratch.write("old.json", "kept");
  const std::string brief = scratch.write("brief.jsonl", linear_recording(5));
  const auto refuses = [&](const Words& arguments, int status, std::string_view cause) {
    const auto outcome = run(ergon_with(Words{"calibrate"} + arguments + without_meters(scratch)));
    CHECK_MESSAGE(contains(outcome.err, cause), outcome.err);
    CHECK(outcome.status == status);
  };
  refuses({"-o", model}, 1, "needs a meter, and none can be read here. Give --meter");
  refuses({}, 2, "-o model.json");
  refuses({"-o", old}, 2, "--force");
  refuses({"-o", model + "/below"}, 1, "cannot write");
  refuses({"-o", scratch.path()}, 1, "Is a directory");
  refuses({"-o", model, "-d", "1s"}, 2, "at least 3s");
  refuses({brief, "-o", old, "--force"}, 1, "there are 5 usable samples");
  refuses({brief, "-o", brief, "--force"}, 2, "would replace the input");
  CHECK(content_of(old) == "kept");
  CHECK(!std::filesystem::exists(model));
}

} // namespace ergon::test
