#include <ergon/actors/regions/region_power.hpp>
#include <ergon/ergon.hpp>
#include <ergon/sensors/system/files.hpp>
#include <ergon/tests/support/results.hpp>

#include <fcntl.h>
#include <latch>
#include <sys/mman.h>
#include <sys/wait.h>
#include <thread>

namespace ergon {

namespace {

using namespace std::chrono_literals;
using doctest::Approx;

double thread_cpu_seconds() {
  timespec now{};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) / 1e9;
}

void burn(double seconds) {
  for (const double end = thread_cpu_seconds() + seconds; thread_cpu_seconds() < end;) {
  }
}

/// Has the kernel fill new pages, so that their faults happen in kernel mode.
void fault_in_kernel(std::size_t pages) {
  const auto bytes = pages * static_cast<std::size_t>(::getpagesize());
  void* memory = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ::madvise(memory, bytes, MADV_NOHUGEPAGE);
  std::ignore = ::read(open_for_reading("/dev/zero").number(), memory, bytes);
  ::munmap(memory, bytes);
}

/// Returns the figures that `work` computes in the child of a fork.
std::vector<double> in_forked_child(const std::function<std::vector<double>()>& work) {
  std::array<int, 2> ends{};
  REQUIRE(::pipe(ends.data()) == 0);
  const Descriptor from_child{ends[0]};
  Descriptor to_parent{ends[1]};
  const int child = ::fork();
  if (child == 0) {
    ::alarm(60);
    const auto figures = work();
    std::_Exit(::write(ends[1], figures.data(), figures.size() * sizeof(double)) > 0 ? 0 : 1);
  }
  to_parent = {};
  int status = -1;
  ::waitpid(child, &status, 0);
  REQUIRE(status == 0);
  std::vector<double> figures(16);
  figures.resize(static_cast<std::size_t>(::read(ends[0], figures.data(), 16 * sizeof(double))) /
                 sizeof(double));
  return figures;
}

std::size_t open_descriptors() {
  return list_directory("/proc/self/fd").size();
}

/// Settings under which a CPU-second costs 10 J, whatever meters this machine has.
RegionSettings at_ten_watts(Scope scope = Scope::thread) {
  return {.scope = scope,
          .events = {{"page-faults", "context-switches"}},
          .power = {"estimate", Model{.tdp_watts = 40, .hardware_threads = 4}}};
}

} // namespace

TEST_CASE("a region gives its thread's true counts, to root and to an ordinary user") {
  for (const bool ordinary : {false, true}) {
    CAPTURE(ordinary);
    const auto figures = in_forked_child([&] {
      if (ordinary)
        test::become_ordinary();
      Regions regions{at_ten_watts()};
      Region region{regions, "work"};
      std::jthread{burn, 0.2}.join();
      burn(0.02);
      fault_in_kernel(1000);
      for (int nap = 0; nap < 20; ++nap)
        std::this_thread::sleep_for(1ms);
      const auto cost = region.stop();
      return std::vector{cost.cpu_seconds.value, cost.wall_seconds, cost.joules.value,
                         cost.count("page-faults").value, cost.count("context-switches").value};
    });
    CHECK(figures[0] >= 0.0199);
    CHECK(figures[0] < figures[1] - 0.15);
    CHECK(figures[2] == Approx(figures[0] * 10));
    CHECK(figures[3] >= 1000);
    CHECK((figures[3] < 1300 || test::sanitized));
    CHECK(figures[4] >= 20);
  }
}

TEST_CASE("a region of the process counts its threads and children") {
  for (const bool ordinary : {false, true}) {
    CAPTURE(ordinary);
    const auto figures = in_forked_child([&] {
      if (ordinary)
        test::become_ordinary();
      Regions regions{at_ten_watts(Scope::process)};
      burn(0.2);
      Region region{regions, "work"};
      std::jthread{burn, 0.05}.join();
      in_forked_child([] { return burn(0.1), std::vector{0.0}; });
      const auto cost = region.stop();
      return std::vector{cost.cpu_seconds.value, cost.joules.value};
    });
    CHECK(figures[0] > 0.13);
    CHECK(figures[0] < 0.3);
    CHECK(figures[1] == Approx(figures[0] * 10));
  }
}

TEST_CASE("a name's total is the sum of its regions, on threads that live or have ended") {
  Regions regions{at_ten_watts()};
  std::array<Cost, 4> costs;
  const auto work = [&](std::size_t index) {
    const Region outer{regions, "outer"};
    Region inner{regions, "inner"};
    burn(0.002);
    costs.at(index) = inner.stop();
  };
  work(0);
  for (std::vector<std::jthread> threads; threads.size() < 3;)
    threads.emplace_back(work, threads.size() + 1);
  const auto totals = regions.totals();
  REQUIRE(totals.size() == 2);
  double joules = 0;
  for (const auto& cost : costs)
    joules += cost.joules.value;
  CHECK(totals.at("inner").calls == 4);
  CHECK(totals.at("inner").joules.value == Approx(joules));
  CHECK(totals.at("inner").joules.power_source() == "estimated");
  CHECK(totals.at("outer").joules.value > joules);
}

TEST_CASE("a recursive region adds its calls, and its cost once") {
  Regions regions;
  Region outer{regions, "walk"};
  Region{regions, "walk"}.stop();
  const auto cost = outer.stop();
  CHECK(outer.stop().wall_seconds == cost.wall_seconds);
  CHECK(regions.totals().at("walk").calls == 2);
  CHECK(regions.totals().at("walk").wall_seconds == cost.wall_seconds);
}

TEST_CASE("names past the limit share one total") {
  Regions regions;
  for (int name = 0; name < 10'005; ++name)
    Region{regions, std::to_string(name)}.stop();
  CHECK(regions.totals().at("[more]").calls == 5);
}

TEST_CASE("with a meter, a long region has a share of its reading and a short one says so") {
  const test::Scratch folder;
  for (const auto scope : {Scope::thread, Scope::process}) {
    test::Heard heard;
    auto settings = at_ten_watts(scope);
    settings.power.formula = "share";
    settings.power.model->range.idle_watts = 0;
    settings.meter.meters = {"package=file:" + folder.write("watts", "5000\n").string()};
    settings.resolution = 200ms;
    settings.on_notice = [&](const std::string& text) { heard.notice(text); };
    Regions regions{settings};
    Region lasting{regions, "long"};
    burn(0.3);
    const auto shared = lasting.stop();
    CHECK_FALSE(shared.too_short);
    CHECK(shared.joules.power_source() == "attributed");
    const double threads = std::thread::hardware_concurrency();
    CHECK(shared.joules.value > 5000 * 0.3 / threads / 2);
    CHECK(shared.joules.value < 5000 * shared.wall_seconds * 2);
    CHECK_FALSE(heard.said("too short"));

    Cost brief;
    REQUIRE(test::eventually([&] { return (brief = Region{regions, "short"}.stop()).too_short; }));
    CHECK(brief.joules.power_source() == "estimated");
    CHECK(brief.joules.value == Approx(brief.cpu_seconds.value * 10).scale(1e-12));
    CHECK(test::contains(to_string(brief), "(estimated, too short for the meter)"));
    CHECK(regions.totals().at("short").too_short);
    CHECK(heard.said("regions under 0.2 s are too short for the meter"));
  }
}

TEST_CASE("a region's share follows its CPU time, if the process's figures cover it") {
  const Figure joules{12, Mark::attributed};
  CHECK(share_of_process(joules, {2}, {0.5}).value == 3);
  CHECK(share_of_process(joules, {2}, {0.5}).marks == Mark::attributed);
  CHECK(share_of_process(joules, {0}, {0}).value == 0);
  CHECK_FALSE(share_of_process(joules, {0.1}, {0.5}).known());
  CHECK_FALSE(share_of_process({}, {2}, {0.5}).known());
}

TEST_CASE("a region counts the events that its formula needs") {
  Regions regions{{.events = test::Words{},
                   .power = {.model = Model{.joules_per_event = {{"minor-faults", 0.5}}}}}};
  Region region{regions, "touch"};
  fault_in_kernel(100);
  const auto cost = region.stop();
  CHECK(cost.count("minor-faults").value >= 100);
  CHECK(cost.joules.value == cost.count("minor-faults").value / 2);
}

TEST_CASE("a custom formula can give a region's joules") {
  for (const auto scope : {Scope::thread, Scope::process}) {
    Regions regions{{.scope = scope,
                     .power = {"mine"},
                     .custom = {.expressions = {"mine=7*cpu_seconds"}},
                     .resolution = 20ms}};
    Region region{regions, "work"};
    burn(0.15);
    const auto cost = region.stop();
    CHECK(cost.joules.value == Approx(7 * cost.cpu_seconds.value));
  }
  CHECK_THROWS_WITH_AS(Regions({.power = {"estimat"}}), doctest::Contains("'estimate'"),
                       UsageError);
}

TEST_CASE("regions leave no thread or descriptor, whether they or their threads end first") {
  const auto descriptors = open_descriptors();
  const auto threads = list_directory("/proc/self/task").size();
  for (const auto scope : {Scope::thread, Scope::process}) {
    std::optional<Regions> regions{at_ten_watts(scope)};
    const auto idle = open_descriptors();
    std::jthread{[&] { Region{*regions, "ended"}.stop(); }}.join();
    CHECK((scope == Scope::process || open_descriptors() == idle));
    std::latch entered{1};
    std::latch destroyed{1};
    Cost late;
    std::jthread survivor{[&] {
      Region region{*regions, "late"};
      entered.count_down();
      destroyed.wait();
      late = region.stop();
    }};
    entered.wait();
    regions.reset();
    CHECK(open_descriptors() == descriptors);
    destroyed.count_down();
    survivor.join();
    CHECK(late.wall_seconds > 0);
    CHECK_FALSE(late.cpu_seconds.known());
  }
  CHECK(test::eventually([&] { return list_directory("/proc/self/task").size() == threads; }));
}

TEST_CASE("a thread's region that ends on another thread knows only its wall time") {
  Regions regions{at_ten_watts()};
  Region region{regions, "moved"};
  Cost cost;
  std::jthread{[&] { cost = region.stop(); }}.join();
  CHECK(test::contains(to_string(cost), " s wall, unknown s CPU, unknown J, unknown page-faults"));
}

TEST_CASE("the child of a fork starts afresh, and leaves its parent's regions alone") {
  if (test::sanitized)
    return test::skip("a sanitizer cannot follow threads that start after a fork");
  for (const auto scope : {Scope::thread, Scope::process}) {
    std::optional<Regions> regions{at_ten_watts(scope)};
    Region{*regions, "before"}.stop();
    Region across{*regions, "across"};
    const auto figures = in_forked_child([&] {
      const auto inherited = across.stop();
      Region own{*regions, "child"};
      burn(0.02);
      const auto cost = own.stop();
      const auto names = static_cast<double>(regions->totals().size());
      regions.reset();
      return std::vector{inherited.cpu_seconds.value, cost.cpu_seconds.value, names};
    });
    CHECK(std::isnan(figures[0]));
    CHECK(figures[1] >= 0.019);
    CHECK(figures[2] == 1);
    CHECK(across.stop().cpu_seconds.value > 0);
    CHECK(regions->totals().size() == 2);
  }
}

TEST_CASE("regions refuse what can never work, and name it") {
  using doctest::Contains;
  CHECK_THROWS_WITH_AS(Regions({.events = {{"page-fault"}}}), Contains("page-faults"), UsageError);
  CHECK_THROWS_WITH_AS(Regions({.resolution = 1ms}), Contains("at least 4 ms"), UsageError);
  CHECK_THROWS_WITH_AS(Regions({.custom = {.expressions = {"unseen=1"}}}), Contains("no values"),
                       UsageError);
  RegionSettings many{.events = test::Words{}};
  while (many.events->size() <= most_region_events)
    many.events->push_back(std::to_string(many.events->size()));
  CHECK_THROWS_WITH_AS(Regions{many}, Contains("the limit is 16"), UsageError);
  Regions regions{at_ten_watts()};
  CHECK_THROWS_WITH_AS(std::ignore = Region(regions, "").stop().count("cycles"),
                       Contains("'cycles'"), UsageError);
}

} // namespace ergon
