#include <ergon/actors/calls/call_profiler.hpp>

#include <ergon/actors/commands/child.hpp>
#include <ergon/actors/meter.hpp>
#include <ergon/tests/support/call_story.hpp>
#include <ergon/tests/support/results.hpp>

#include <atomic>
#include <fstream>
#include <sys/stat.h>

using namespace ergon;
using namespace ergon::test;
using namespace std::chrono_literals;

namespace {

/// The instrumented program, profiled through the library. It reads what `send` gives.
class Profiled {
public:
  explicit Profiled(const std::string& job, CallSettings settings = {}, MonitorSettings more = {})
      : probe_{with_library(std::move(settings))},
        child_{{"/bin/sh", "-c", R"(exec "$0" $1 <"$2" >"$3")", binary_dir() / "tests/bin/probed",
                job, input_path_, folder_.path() / "out"},
               {},
               probe_.environment()} {
    REQUIRE(::mkfifo(input_path_.c_str(), 0600) == 0);
    more.targets = {Target::process(child_.pid())};
    more.probe = probe_;
    more.reporters.push_back(profiler.reporter());
    monitor_ = std::make_unique<Monitor>(meter_.monitor(std::move(more)));
    child_.release();
    input_.open(input_path_);
  }

  [[nodiscard]] Monitor& monitor() { return *monitor_; }
  [[nodiscard]] std::string out() const { return content_of(folder_.path() / "out"); }

  /// Returns once the program has made the calls of fib(n).
  void compute(int n) {
    input_ << n << '\n' << std::flush;
    ++lines_;
    REQUIRE(eventually([this] { return std::ranges::count(out(), '\n') == lines_; }));
  }

  Summary finish() {
    input_.close();
    CHECK(child_.reap() == 0);
    return monitor_->stop();
  }

  CallProfiler profiler;

private:
  static CallSettings with_library(CallSettings settings) {
    settings.library = binary_dir() / "libergon-probe.so";
    return settings;
  }

  Scratch folder_;
  std::filesystem::path input_path_ = folder_.path() / "in";
  Meter meter_;
  CallProbe probe_;
  Child child_;
  std::unique_ptr<Monitor> monitor_;
  std::ofstream input_;
  int lines_ = 1; ///< It prints its pid first.
};

double percent_sum(const CallTree& tree) {
  double sum = 0;
  for (const auto& row : flat_profile(tree))
    sum += tree.percent(row.self);
  return sum;
}

constexpr int calls_of_fib_10 = 177;

} // namespace

TEST_CASE("forced snapshots are exact, sum to 100%, and never decrease") {
  Profiled program{"lines", {}, {.period = 0s}};
  std::map<std::string, FlatRow> earlier;
  for (int round = 1; round <= 5; ++round) {
    program.compute(10);
    const auto tree = program.profiler.snapshot(program.monitor());
    const auto rows = rows_by_name(tree);
    CHECK(rows.at("fib").self.calls == round * calls_of_fib_10);
    CHECK(std::abs(percent_sum(tree) - 100) < 0.1);
    CHECK(rows.at("main").total.ns > earlier["main"].total.ns);
    for (const auto& [name, row] : std::exchange(earlier, rows)) {
      CHECK(rows.at(name).self.calls >= row.self.calls);
      CHECK(rows.at(name).self.ns >= row.self.ns);
      CHECK(rows.at(name).total.ns >= row.total.ns);
    }
  }
  program.finish();
  const auto last = program.profiler.snapshot(program.monitor());
  CHECK(rows_by_name(last).at("fib").self.calls == 5 * calls_of_fib_10);
}

TEST_CASE("listeners hear of results and resets, and one that throws costs no result") {
  std::atomic<int> notices = 0;
  const auto on_notice = [&](const std::string& text) {
    notices += contains(text, "mine") ? 1 : 0;
  };
  std::atomic<int> results = 0;
  int resets = 0;
  Profiled program{"lines", {}, {.period = 0s, .on_notice = on_notice}};
  auto& profiler = program.profiler;
  profiler.listen({[] { throw std::runtime_error{"mine"}; }});
  const auto listening = profiler.listen(
      {[&] { results = static_cast<int>(profiler.snapshot().total().calls); }, [&] { ++resets; }});
  for (int round = 0; round < 15; ++round) {
    program.compute(1);
    std::ignore = profiler.snapshot(program.monitor());
  }
  CHECK(eventually([&] { return results == 2 + 15 && notices > 0; }));

  profiler.reset();
  CHECK(resets == 1);
  CHECK(flat_profile(profiler.snapshot()).empty());
  profiler.stop_listening(listening);
  program.compute(10);
  program.finish();
  const auto costs = costs_by_path(profiler.snapshot());
  CHECK(costs.at("main;run_lines;fib").calls == 1);
  CHECK(costs.at("main;run_lines").calls == 0);
  CHECK(profiler.snapshot().total().calls == calls_of_fib_10);
  CHECK(results == 2 + 15);
}

TEST_CASE(
    "results exist after an exit, and functions take the times that they were built to take") {
  for (const bool cpu_time : {false, true}) {
    CAPTURE(cpu_time);
    Profiled program{"times", {.cpu_time = cpu_time}, {.period = cpu_time ? 0ms : 20ms}};
    const auto summary = program.finish();
    const auto tree = program.profiler.snapshot();
    const auto rows = rows_by_name(tree);
    const auto ms = [&](const char* name) {
      return static_cast<double>(rows.at(name).total.ns) / 1e6;
    };
    CHECK(std::abs(percent_sum(tree) - 100) < 0.1);
    if (cpu_time) {
      CHECK(std::abs(ms("spin") - 60) < 3);
      CHECK(ms("doze") < 3);
    } else {
      const double seen_ms = std::stod(program.out()) / 1e6;
      CHECK(ms("spin") >= 59);
      CHECK(ms("spin") <= seen_ms + 1);
      CHECK(ms("doze") >= 59);
    }
    if (!tree.basis.has_joules)
      continue;
    const auto joules = summary.totals.at(targets_row, Section::field, columns::joules).value;
    CHECK(tree.total().joules == doctest::Approx(joules).epsilon(1e-6));
    CHECK(rows.at("spin").self.joules > 5 * rows.at("doze").self.joules);
  }
}

TEST_CASE("roots and filters of the probe limit the live profile") {
  Profiled program{"roots", {.roots = {"chosen"}, .spawned = true, .skip = {"middle"}}};
  program.finish();
  std::map<std::string, std::int64_t> calls;
  for (const auto& [path, cost] : costs_by_path(program.profiler.snapshot()))
    if (cost.calls > 0)
      calls[path] = cost.calls;
  CHECK(calls ==
        decltype(calls){{"chosen", 1}, {"chosen;leaf", 1}, {"helper", 1}, {"helper;leaf", 1}});
}

TEST_CASE("a profiler that is not there from a monitor's start says so") {
  Profiled program{"lines", {}, {.period = 0s}};
  const CallProfiler late;
  CHECK_THROWS_AS(std::ignore = late.snapshot(program.monitor()), UsageError);
  program.compute(3);
  std::ignore = program.profiler.snapshot(program.monitor());
  program.monitor().attach(late.reporter());
  program.compute(3);
  program.finish();
  CHECK_THROWS_WITH(std::rethrow_exception(program.monitor().failure()),
                    doctest::Contains{"from the start"});
}

TEST_CASE("the samples that a stalled reporter's queue cannot hold are counted") {
  constexpr std::size_t samples_per_tick = 300'000;
  struct Sampling : Formula {
    void apply(Frame& frame, Diagnostics& /*diagnostics*/) override {
      frame.calls = {batch};
      ++*ticks;
    }
    std::shared_ptr<const CallBatch> batch = std::make_shared<const CallBatch>(
        CallBatch{.samples = std::vector<Sample>(samples_per_tick)});
    std::atomic<std::size_t>* ticks = nullptr;
  };
  std::atomic<std::size_t> ticks = 0;
  std::size_t received = 0;
  const Recipe<Formula> sampling{"sampling", [&] {
                                   auto made = std::make_unique<Sampling>();
                                   made->ticks = &ticks;
                                   return made;
                                 }};
  struct Stalling : Reporter {
    Stalling(std::atomic<std::size_t>& made, std::size_t& got) : ticks{made}, received{got} {}
    void report(const Frame& frame) override {
      if (const auto start = ticks.load(); received == 0)
        std::ignore = eventually([&] { return ticks > start + 200; });
      for (const auto& batch : frame.calls)
        received += batch->samples.size();
    }
    std::atomic<std::size_t>& ticks;
    std::size_t& received;
  };
  Meter meter{{.backend = "procfs"}};
  auto monitor = meter.monitor(
      {.targets = {Target::process(::getpid())},
       .period = 1ms,
       .formulas = {sampling},
       .reporters = {{"stalling", [&] { return std::make_unique<Stalling>(ticks, received); }}}});
  REQUIRE(eventually([&] { return ticks > 300; }));
  const auto lost = monitor.stop().anomalies[static_cast<std::size_t>(Anomaly::samples_lost)];
  CHECK(lost > 0);
  CHECK(received + lost == ticks * samples_per_tick);
}
