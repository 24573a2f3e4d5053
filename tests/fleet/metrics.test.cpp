#include <ergon/reporters/fleet/prometheus.hpp>

#include <ergon/reporters/fleet/metric_table.hpp>
#include <ergon/tests/fleet/fleet.hpp>
#include <ergon/tests/reporters/written.hpp>
#include <ergon/tests/support/property.hpp>

using namespace ergon;
using namespace ergon::test;
using namespace std::chrono_literals;

namespace {

struct Served {
  std::chrono::steady_clock::time_point now;
  Metrics metrics{[this] { return now; }};

  [[nodiscard]] double value(const Words& parts) const { return value_in(*metrics.page(), parts); }
  [[nodiscard]] double machine_joules() const { return value({"ergon_machine_energy"}); }

  [[nodiscard]] double sum(const Words& parts) const {
    double total = 0;
    for (const auto& [series, amount] : series_in(*metrics.page(), parts))
      total += amount;
    return total;
  }
};

} // namespace

TEST_CASE_FIXTURE(Served, "targets and the machine are separate metrics, and unknown has none") {
  const auto reporter = start_reporter(metrics.reporter(), true);
  for (const int number : {1, 2}) {
    auto frame = tick_of({"web"}, number);
    fill(frame, cycles_column, {{machine_row, {500, Mark::scaled}}});
    reporter->report(frame);
  }
  const std::string web = R"({kind="app",target="web")";
  const std::string share = R"(,device="package",power_source="attributed"})";
  CHECK(series_in(*metrics.page(), {"ergon_target_"}) ==
        std::map<std::string, double>{{"ergon_target_cpu_seconds_total" + web + "}", 2},
                                      {"ergon_target_energy_joules_total" + web + share, 6},
                                      {"ergon_target_power_watts" + web + share, 1.5}});
  CHECK(series_in(*metrics.page(), {"ergon_machine_"}) ==
        std::map<std::string, double>{
            {R"(ergon_machine_energy_joules_total{device="package",power_source="measured"})", 20},
            {R"(ergon_machine_power_watts{device="package",power_source="measured"})", 5},
            {R"(ergon_machine_events_total{event="cycles"})", 1000},
            {R"(ergon_machine_flagged_ticks_total{figure="cycles",flag="scaled"})", 2}});
}

TEST_CASE_FIXTURE(Served, "a row that has gone draws 0 W, and keeps its totals for five minutes") {
  const auto reporter = start_reporter(metrics.reporter());
  reporter->report(tick_of({"brief", "lasting"}, 1));
  const auto without = tick_of({"lasting"}, 2);
  reporter->report(without);
  now += 299s;
  reporter->report(without);
  CHECK(value({"power_watts", "brief"}) == 0);
  CHECK(value({"energy_joules", "brief"}) == 3);
  SUBCASE("and then goes") {
    now += 1s;
    CHECK_FALSE(contains(*metrics.page(), "brief"));
  }
  SUBCASE("and goes on from them if it comes back") {
    reporter->report(tick_of({"brief"}, 3));
    now += 1s;
    CHECK(value({"energy_joules", "brief"}) == 6);
  }
  CHECK(value({"energy_joules", "lasting"}) == 9);
}

TEST_CASE_FIXTURE(Served, "rows past the limit are totalled in one, until old ones have gone") {
  const auto reporter = start_reporter(metrics.reporter());
  Words names(4000);
  for (int number = 0; number < 3; ++number) {
    for (std::size_t i = 0; i < names.size(); ++i)
      names[i] = std::to_string(number) + "-" + std::to_string(i);
    reporter->report(tick_of(names, number));
  }
  CHECK(times_in(*metrics.page(), "\nergon_target_cpu") == fleet::MetricTable::most_rows + 1);
  CHECK(value({"cpu_seconds", "[more]"}) == 2000);
  CHECK(sum({"ergon_target_cpu"}) == 12'000);
  now += 5min;
  reporter->report(tick_of({"new"}, 3));
  now += 5min;
  CHECK(series_in(*metrics.page(), {"ergon_target_cpu"}).size() == 1);
  CHECK(value({"cpu_seconds", "new"}) == 1);
}

TEST_CASE("whichever rows come and go, each counter is the sum of its ticks") {
  check_property([](const std::vector<std::vector<bool>>& ticks) {
    const Served served;
    const auto reporter = start_reporter(served.metrics.reporter());
    std::array<double, 3> expected{};
    for (std::size_t tick = 0; tick < std::min<std::size_t>(ticks.size(), 6); ++tick) {
      Words names;
      for (std::size_t row = 0; row < std::min(ticks[tick].size(), expected.size()); ++row) {
        if (ticks[tick][row]) {
          names.push_back("row" + std::to_string(row));
          expected.at(row) += 3;
        }
      }
      reporter->report(tick_of(names, 1));
      RC_ASSERT(served.sum({"ergon_target_power"}) == 1.5 * static_cast<double>(names.size()));
    }
    for (std::size_t row = 0; row < expected.size(); ++row)
      RC_ASSERT(served.sum({"energy", "row" + std::to_string(row)}) == expected.at(row));
  });
}

TEST_CASE_FIXTURE(Served, "the machine counts once, however many monitors see it") {
  auto first = start_reporter(metrics.reporter("first"), true);
  const auto second = start_reporter(metrics.reporter("second"), true);
  auto steady = tick_of({"web"}, 1);
  first->report(steady);
  second->report(steady);
  CHECK(machine_joules() == 10);
  CHECK(sum({"ergon_target_energy"}) == 6);

  // The first is reloaded without the machine, and the second's tick is half counted already.
  const auto successor = start_reporter(metrics.reporter("first"), false);
  first.reset();
  steady.tick.time_ns += 1'000'000'000;
  second->report(steady);
  successor->report(tick_of({"web"}, 2));
  CHECK(machine_joules() == 15);
  now += 1h;
  CHECK(machine_joules() == 15);
  second->report(steady);
  CHECK(machine_joules() == 25);
}

TEST_CASE_FIXTURE(Served, "any bytes are a valid name, and no two rows share a series") {
  Words names{hostile_name, "\xff", "\\xff", "same", "same", std::string(5000, 'x')};
  for (int byte = 0; byte < 256; ++byte)
    names.emplace_back(2, static_cast<char>(byte));
  auto frame = tick_of(names, 1);
  auto rows = frame.rows();
  rows.back().labels = {{"pod", hostile_name}, {"job", "x"}, {"1 odd\"key", "x"}};
  frame.set_rows(std::make_shared<const std::vector<Row>>(rows));
  fill(frame, {Section::value, hostile_name}, {{first_target_row, {-1}}});
  const auto reporter = start_reporter(metrics.reporter(hostile_name));
  reporter->report(frame);
  CHECK(series_in(*metrics.page(), {"ergon_target_cpu"}).size() == names.size());
  CHECK(value({"ergon_target_info", R"(label_job="x",label_1_odd_key="x")"}) == 1);
  check_with_promtool(*metrics.page());
}
