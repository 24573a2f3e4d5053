#include <ergon/tests/app/samples/sampled.hpp>

#include <csignal>

using namespace ergon;
using namespace ergon::test;

namespace {

/// Monitors a program that spins until it is killed, and stops once the output has this text twice.
Outcome monitor_samples(const Words& options, std::string_view awaited, User user = User::current) {
  const Bench bench;
  const Started program{{bench.path("sampled"), "shares", "60000"}, user};
  Started ergon{ergon_with(Words{"monitor", "--pid", std::to_string(program.pid()), "--samples",
                                 "-i", "100ms"} +
                           options),
                user};
  CHECK(eventually([&] {
    const auto out = ergon.out();
    return out.find(awaited) != out.rfind(awaited);
  }));
  ergon.signal(SIGINT);
  auto outcome = ergon.finish();
  INFO(outcome.err);
  CHECK(outcome.status == 0);
  return outcome;
}

} // namespace

TEST_CASE("monitor --samples gives the functions of each tick, whose joules sum to the summary's") {
  as_each_user([](User user) {
    const auto outcome = monitor_samples({"--format", "json", "--top", "0"}, "known::share", user);
    std::map<std::string, std::pair<double, double>> sums;
    for (const auto& line : json_lines(outcome.out)) {
      auto& [joules, samples] = sums[line["type"]];
      joules += line.value("joules", 0.0) + line.value("self_joules", 0.0);
      samples += line.value("samples", 0.0);
    }
    CHECK(sums["function"].second > 0);
    CHECK(sums["function"].second == sums["function_summary"].second);
    CHECK(sums["function_summary"].first == near(sums["summary"].first, 1e-4));

    const Scratch folder;
    const auto replayed = run(ergon_with({"replay", folder.write("ticks.json", outcome.out)}));
    CHECK(replayed.status == 0);
    CHECK(!contains(replayed.out + replayed.err, "skip"));
  });
}

TEST_CASE("monitor --samples lists the top functions in a table and in CSV") {
  if (!may_sample())
    return;
  const auto table = monitor_samples({"--top", "1"}, "self energy").out;
  CHECK(contains(table, "Summary of"));
  CHECK(contains(table, "Flat profile: "));
  const auto csv = monitor_samples({"--format", "csv"}, "known::share").out;
  CHECK(csv.starts_with("type,time_ns,interval_ns,name,"));
  CHECK(contains(csv, "\nfunction_summary,"));
  for (const auto& options : {Words{"--top", "3"}, Words{"--samples", "--format", "hwpc"}})
    CHECK(run(ergon_with(Words{"monitor", "--all", "-d", "1ms"} + options)).status == 2);
}
