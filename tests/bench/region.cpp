#include <ergon/actors/regions/regions.hpp>
#include <ergon/bus/error.hpp>
#include <ergon/sensors/events/counter_plan.hpp>
#include <ergon/sensors/system/perf_event.hpp>
#include <ergon/tests/bench/bench.hpp>

#include <dlfcn.h>
#include <fmt/format.h>
#include <sys/wait.h>

namespace ergon::bench {

namespace {

double nanoseconds_each(int repeats, const auto& work) {
  return seconds_to([&] {
           for (int i = 0; i < repeats; ++i)
             work();
         }) *
         1e9 / repeats;
}

/// Opens the events as one group, in user mode alone where no more is permitted.
std::vector<Descriptor> open_bare_group(const Words& events) {
  std::vector<Descriptor> group;
  for (const auto& name : events) {
    auto attributes = resolve_event(name, {}).encodings.at(0).attributes;
    attributes.exclude_kernel = attributes.exclude_hv = ::geteuid() != 0;
    attributes.read_format =
        PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    group.push_back(open_perf_event(attributes, 0, -1, group.empty() ? -1 : group[0].number()));
    if (!group.back())
      throw Error{with_errno("cannot count " + name, errno)};
  }
  return group;
}

/// Returns a trial of PAPI's high-level region, or none where PAPI does not count the events.
Trial papi_trial(const Words& events, const Scratch& output) {
  // NOLINTBEGIN(concurrency-mt-unsafe): PAPI takes its settings from the environment alone.
  ::setenv("PAPI_EVENTS", fmt::format("perf::{}", fmt::join(events, ",perf::")).c_str(), 1);
  ::setenv("PAPI_OUTPUT_DIRECTORY", output.path().c_str(), 1);
  // NOLINTEND(concurrency-mt-unsafe)
  void* library = ::dlopen("libpapi.so", RTLD_NOW);
  if (library == nullptr)
    return {};
  using Call = int (*)(const char*);
  const auto begin = reinterpret_cast<Call>(::dlsym(library, "PAPI_hl_region_begin"));
  const auto end = reinterpret_cast<Call>(::dlsym(library, "PAPI_hl_region_end"));
  const auto region = [begin, end] { return begin("block") == 0 && end("block") == 0; };
  if (!region())
    return {};
  // PAPI keeps a record of every region, so more of them would make it slower.
  return [region] { return nanoseconds_each(200, region); };
}

void compare_regions(const Words& events, std::string_view who) {
  constexpr int repeats = 5000;
  constexpr int rounds = 41;
  const Scratch papi_output;
  Regions regions{{.events = events}};
  const auto group = open_bare_group(events);
  const auto read_group = [leader = group[0].number()] {
    std::array<std::uint64_t, 6> values;
    return ::read(leader, values.data(), sizeof values);
  };
  std::vector<Trial> trials{
      [&] { return nanoseconds_each(repeats, [&] { Region{regions, "block"}.stop(); }); },
      [&] { return nanoseconds_each(repeats, [&] { return read_group() + read_group(); }); }};
  if (auto papi = papi_trial(events, papi_output))
    trials.push_back(std::move(papi));
  const auto medians = interleaved(trials, rounds);
  const auto measure = fmt::format("region, {}", who);
  report(measure, "ns", medians[0], medians[1], "two bare group reads");
  if (medians.size() > 2)
    report(measure, "ns", medians[0], medians[2], "PAPI's high-level region");
  else
    fmt::print("PAPI is not installed, or does not count {} here\n", fmt::join(events, ", "));
}

void in_own_process(const std::function<void()>& work) {
  std::fflush(stdout);
  if (const int child = ::fork(); child != 0) {
    ::waitpid(child, nullptr, 0);
    return;
  }
  try {
    work();
  } catch (const Error& error) {
    fmt::print("not measured: {}\n", error.what());
  }
  std::fflush(stdout);
  std::_Exit(0);
}

const Benchmark region_cost{
    "region", [] {
      const auto events = has_hardware_counters({})
                              ? Words{"cycles", "instructions", "cache-misses"}
                              : Words{"task-clock", "context-switches", "page-faults"};
      if (::geteuid() == 0)
        in_own_process([&] { compare_regions(events, "root"); });
      in_own_process([&] {
        become_ordinary();
        compare_regions(events, "ordinary user");
      });
      Regions regions{{.scope = Scope::process, .events = events}};
      const auto trial = [&] {
        return nanoseconds_each(100, [&] { Region{regions, "block"}.stop(); });
      };
      report("region of the whole process", "us", interleaved({trial}, 11)[0] / 1000);
    }};

} // namespace

} // namespace ergon::bench
