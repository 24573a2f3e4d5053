#include <ergon/bus/error.hpp>
#include <ergon/formulas/custom/expression.hpp>
#include <ergon/tests/actors/plugins/custom_rig.hpp>

#include <csignal>
#include <future>
#include <thread>

using namespace ergon;
using namespace std::chrono_literals;
using test::CustomRig;

namespace {

const std::map<std::string, double>& known_counts() {
  static const std::map<std::string, double> counts{
      {"a", 6},         {"b", 3},        {"zero", 0},         {"unknown", NAN}, {"page-faults", 12},
      {"msr/tsc/", 30}, {"cycles:u", 9}, {"MEM.ALL:c=1", 18}, {"INST.ANY", 15}};
  return counts;
}

Figure evaluated(const std::string& arithmetic) {
  const Vocabulary vocabulary{[](const std::string& name) { return known_counts().contains(name); },
                              [] { return std::vector<std::string>{"page-faults"}; }};
  Frame frame;
  for (const auto& [name, count] : known_counts())
    frame.add(make_column({Section::counter, name}))[0] = {count};
  Figure result;
  compile_expression({"x=" + arithmetic, vocabulary})->evaluate(frame, {&result, 1});
  return result;
}

/// Gives the nanoseconds of each interval, which add up exactly, after calling `before`.
CustomFormula nanoseconds(const std::string& name, const std::function<void()>& before = [] {}) {
  return row_formula({.name = name, .outputs = {{name}}}, [before](const RowView& row) {
    if (row.index() == 0)
      before();
    return static_cast<double>(row.frame().tick.interval_ns);
  });
}

std::ptrdiff_t entries_in(const char* folder) {
  return std::distance(std::filesystem::directory_iterator{folder}, {});
}

std::vector<void (*)(int)> signal_handlers() {
  std::vector<void (*)(int)> handlers;
  for (int number = 1; number < NSIG; ++number) {
    struct sigaction action{};
    ::sigaction(number, nullptr, &action);
    handlers.push_back(action.sa_handler);
  }
  return handlers;
}

class BlockedSensor : public Sensor {
public:
  explicit BlockedSensor(std::shared_future<void> released) : released_{std::move(released)} {}
  void start(MonitorId /*monitor*/, const Selection& /*selection*/, Diagnostics& /*log*/) override {
  }
  void stop(MonitorId /*monitor*/) override {}
  void read(const Tick& tick, Diagnostics& /*log*/) override {
    if (tick.phase != Phase::baseline)
      released_.wait();
  }
  void fill(MonitorId /*monitor*/, Frame& frame, Diagnostics& /*log*/) override {
    std::ranges::fill(frame.add(make_column({Section::value, "slow"})),
                      Figure{static_cast<double>(frame.tick.interval_ns)});
  }

private:
  std::shared_future<void> released_;
};

} // namespace

TEST_CASE("custom: expressions tell names from operators") {
  for (const auto& [text, expected] : std::map<std::string, double>{{"a/b", 2},
                                                                    {"a-b", 3},
                                                                    {"page-faults/a-b", -1},
                                                                    {"msr/tsc//a", 5},
                                                                    {"a/msr/tsc/", 0.2},
                                                                    {"cycles:u/b", 3},
                                                                    {"INST.ANY/b", 5},
                                                                    {"{MEM.ALL:c=1}/a", 3},
                                                                    {" max (a, b) * 1e-1\r\n", 0.6},
                                                                    {"zero>0?a/zero:b", 3},
                                                                    {"a>=b?a:b", 6}}) {
    CAPTURE(text);
    CHECK(evaluated(text).value == doctest::Approx(expected));
  }
}

TEST_CASE("custom: an expression is unknown after a division by zero or an unknown input") {
  for (const std::string text :
       {"a/zero", "zero/zero", "min(a/zero,b)", "a/zero>1", "unknown*0", "unknown>1", "sqrt(-a)"}) {
    CAPTURE(text);
    CHECK_FALSE(evaluated(text).known());
  }
}

TEST_CASE("custom: a malformed expression names the cause and the position") {
  for (const auto& [text, message] : std::map<std::string, const char*>{
           {"a+page-fault",
            "5: 'page-fault' is no event, field or value; did you mean 'page-faults'"},
           {"a*", "5: it ends where a value should follow"},
           {"page-faults b", "15: an operator is missing"},
           {"a*(b+1", "5: this parenthesis is never closed"},
           {"a)", "4: this parenthesis closes nothing"},
           {"0,5*a", "4: a comma"},
           {"a=b", "4: write == to compare"},
           {"a%b", "4: '%' is no operator"},
           {"a**b", "5: an operator is out of place"},
           {"a+sqr(b)", "5: this is no function"},
           {"sqrt(a,b)", "3: sqrt has too many arguments"},
           {"{a", "3: this brace is never closed"}})
    CHECK_THROWS_WITH_AS(evaluated(text), doctest::Contains(message), UsageError);
  for (const char* definition : {"a/b", "=a", "x=", "x[J=a"})
    CHECK_THROWS_WITH_AS(std::ignore = defined_value(definition), doctest::Contains("NAME=EXPR"),
                         UsageError);
  CHECK(defined_value(" x [1/s] = a").unit == "1/s");
}

TEST_CASE_FIXTURE(CustomRig, "custom: an expression of merged frames is that of their totals") {
  settings.custom.expressions = {"rate=ns/seconds"};
  settings.custom.formulas = {nanoseconds("ns")};
  auto monitor = start();
  monitor.tick();
  monitor.stop();
  frames.at(0).tick.mergeable = true;
  REQUIRE(try_merge(frames.at(0), frames.at(1)));
  CHECK(value(frames[0], "rate").value == doctest::Approx(1e9));
}

TEST_CASE_FIXTURE(CustomRig, "custom: a slow part delays no tick, and its totals survive") {
  std::promise<void> release;
  const auto released = release.get_future().share();
  SUBCASE("a formula") {
    settings.custom.formulas = {nanoseconds("slow", [released] { released.wait(); })};
  }
  SUBCASE("a sensor") {
    settings.custom.sensors = {
        {"slow", {{"slow"}}, [released] { return std::make_unique<BlockedSensor>(released); }}};
  }
  settings.custom.formulas.push_back(nanoseconds("quick"));
  settings.custom.formulas.push_back(
      row_formula({.name = "consumer", .consumes = {"twice"}, .outputs = {{"consumer", "J"}}},
                  [](const RowView& row) { return row.kind() == Kind::idle ? 0 : row["twice"]; }));
  settings.custom.expressions = {"twice=2*slow"};
  settings.power = {.formula = "consumer", .pue = 2};
  settings.aggregator = Aggregator::named("sum");
  settings.period = 5ms;
  settings.patience = 60s;
  auto monitor = start();
  constexpr std::size_t held_ticks = 10;
  REQUIRE(await_frames(held_ticks));
  release.set_value();
  REQUIRE(await_frames(held_ticks));
  const auto summary = monitor.stop();

  for (std::size_t tick = 0; tick < held_ticks; ++tick) {
    CHECK(frames[tick].find(Section::value, "slow").size() == frames[tick].rows().size());
    CHECK_FALSE(value(frames[tick], "slow").known());
    CHECK_FALSE(value(frames[tick], "consumer").known());
  }
  CHECK(times(summary, Anomaly::values_late) >= held_ticks);
  CHECK(heard.said("slow is too slow"));
  const auto& totals = summary.totals;
  const auto whole = static_cast<double>(totals.tick.interval_ns);
  CHECK(value(totals, "quick").value == whole);
  CHECK(value(totals, "slow").value == whole);
  CHECK(value(totals, "slow").marks == Mark::none);
  CHECK(totals.find(Section::value, "slow").back().value == whole);
  CHECK(value(totals, "consumer").value == 2 * whole);
  CHECK(totals.at(first_target_row, Section::field, "joules").value == 2 * whole);
  CHECK(totals.at(first_target_row, Section::field, "kwh").value ==
        doctest::Approx(4 * whole / 3.6e6));
}

TEST_CASE_FIXTURE(CustomRig, "custom: custom ticks wait for a slow formula, and lose nothing") {
  settings.custom.formulas = {nanoseconds("slow", [] { std::this_thread::sleep_for(1ms); })};
  auto monitor = start();
  for (int tick = 0; tick < 200; ++tick)
    monitor.tick();
  CHECK(times(monitor.stop(), Anomaly::values_late) == 0);
  CHECK(std::ranges::count_if(frames, [](const Frame& frame) {
          return value(frame, "slow").value == static_cast<double>(frame.tick.interval_ns);
        }) == 201);
}

TEST_CASE_FIXTURE(CustomRig, "custom: a formula that throws harms no other") {
  auto calls = std::make_shared<int>(0);
  settings.custom.formulas = {nanoseconds("flaky",
                                          [calls] {
                                            if (++*calls == 2)
                                              throw std::runtime_error{"second call"};
                                          }),
                              nanoseconds("sound")};
  auto monitor = start();
  monitor.tick();
  monitor.tick();
  const auto summary = monitor.stop();
  CHECK_FALSE(value(frames.at(1), "flaky").known());
  CHECK(value(frames.at(2), "flaky").known());
  CHECK(value(summary.totals, "flaky").has(Mark::partial));
  CHECK(value(summary.totals, "sound").value ==
        static_cast<double>(summary.totals.tick.interval_ns));
  CHECK(times(summary, Anomaly::restarts) == 1);
  CHECK(heard.said("the formula flaky failed and is restarted: second call"));
}

TEST_CASE_FIXTURE(CustomRig, "custom: a formula that cannot start is named") {
  settings.custom.formulas = {
      {{.name = "f", .outputs = {{"f"}}}, [](const Host& /*host*/) -> std::unique_ptr<Formula> {
         throw std::runtime_error{"no table"};
       }}};
  CHECK_THROWS_WITH_AS(start(), "the formula f cannot start: no table", Error);
}

TEST_CASE("custom: the library handles no signal, prints nothing and leaves nothing behind") {
  const test::Scratch scratch;
  const auto printed = scratch.write("printed", "");
  const auto handlers = signal_handlers();
  const auto threads = entries_in("/proc/self/task");
  const auto descriptors = entries_in("/proc/self/fd");
  std::vector<void (*)(int)> handlers_meanwhile;
  {
    const test::Redirected output{printed};
    Meter meter{{.on_self_profile = [](const std::string& /*table*/) {}}};
    MonitorSettings settings{.targets = {Target::process(::getpid())}, .period = 1ms};
    settings.custom.expressions = {"x=ns"};
    settings.custom.formulas = {nanoseconds("ns"), nanoseconds("bad", [] { throw 1; })};
    auto monitor = meter.monitor(settings);
    monitor.on_frame([](const Frame& /*frame*/) { throw Error{"a faulty callback"}; });
    monitor.tick();
    handlers_meanwhile = signal_handlers();
  }
  CHECK(handlers_meanwhile == handlers);
  CHECK(test::content_of(printed).empty());
  CHECK(entries_in("/proc/self/fd") == descriptors);
  CHECK(test::eventually([&] { return entries_in("/proc/self/task") <= threads; }));
}
