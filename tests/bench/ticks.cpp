// What a tick costs, beside `perf stat`, as the measured application grows.

#include <ergon/tests/bench/bench.hpp>

#include <ergon/bus/text.hpp>

#include <fmt/format.h>
#include <thread>

namespace ergon::bench {

namespace {

using namespace std::chrono_literals;

constexpr auto root_events = "context-switches,cpu-migrations,page-faults";

// An ordinary user's perf reads a false 0 for the first two above, and Ergon would not open them.
constexpr auto user_events = "page-faults,minor-faults,major-faults";

struct TickCase {
  std::string title;
  int processes;
  int threads_each;
  User user = User::current;
  bool busy = false;
  int period_ms = 100;
  bool separate_targets = false;
  bool with_peer = true; ///< perf stat needs three descriptors a thread.
};

/// Processes whose threads each wake every 2 to 4 seconds, or never rest.
class Crowd {
public:
  explicit Crowd(const TickCase& shape) {
    const auto program = folder_.path() / "ergon-crowd";
    std::filesystem::copy_file(workload_program(), program);
    started_.emplace(Words{program, "crowd", std::to_string(shape.processes),
                           std::to_string(shape.threads_each), shape.busy ? "0" : "2000",
                           shape.busy ? "0" : "4000", "say", "ready", "wait"},
                     shape.user);
    started_->await_out("ready");
    const auto children = content_of(fmt::format("/proc/{0}/task/{0}/children", started_->pid()));
    pids_ = {started_->pid()};
    for (std::string_view rest = children; !trim(rest).empty();)
      pids_.push_back(parse_number<int>(take_word(rest)).value());
  }

  [[nodiscard]] std::string pid_list() const { return fmt::to_string(fmt::join(pids_, ",")); }

  [[nodiscard]] double cpu_seconds() const {
    double total = 0;
    for (const int pid : pids_)
      total += cpu_seconds_of(pid);
    return total;
  }

private:
  Scratch folder_;
  std::optional<Started> started_;
  std::vector<int> pids_;
};

struct TickCost {
  double own_us = 0;
  double workload_us = 0;
  double resident_mb = 0;
  double peak_mb = 0;
};

/// Waits for a monitor's first results, and then measures it and the crowd for three seconds.
TickCost cost_of(const Words& command, const TickCase& shape, const Crowd& crowd) {
  std::optional<Started> monitor;
  if (!command.empty()) {
    monitor.emplace(command, shape.user);
    if (!eventually([&] {
          return (monitor->out() + monitor->err()).find("page-faults") != std::string::npos;
        }))
      throw std::runtime_error{command[0] + " gave no results: " + monitor->err()};
    std::this_thread::sleep_for(200ms);
  }
  const auto own_seconds = [&] { return monitor ? cpu_seconds_of(monitor->pid()) : 0; };
  TickCost cost{-own_seconds(), -crowd.cpu_seconds()};
  const double ticks = seconds_to([] { std::this_thread::sleep_for(3s); }) * 1000 / shape.period_ms;
  cost.own_us = (cost.own_us + own_seconds()) * 1e6 / ticks;
  cost.workload_us = (cost.workload_us + crowd.cpu_seconds()) * 1e6 / ticks;
  if (monitor) {
    cost.resident_mb = megabytes_of(monitor->pid(), "VmRSS");
    cost.peak_mb = megabytes_of(monitor->pid(), "VmHWM");
  }
  return cost;
}

void compare_ticks(const TickCase& shape) {
  const Crowd crowd{shape};
  const std::string events = shape.user == User::ordinary ? user_events : root_events;
  const auto period = std::to_string(shape.period_ms);
  const auto targets = shape.separate_targets ? Words{"--pid", crowd.pid_list(), "--no-children"}
                                              : Words{"ergon-crowd"};
  const std::vector<Words> commands{
      ergon_with(Words{"monitor", "-e", events, "-i", period + "ms", "--format", "json"} + targets),
      shape.with_peer
          ? Words{"perf", "stat", "-j", "-e", events, "-I", period, "-p", crowd.pid_list()}
          : Words{},
      {}};
  const auto medians = interleaved_figures(commands.size(), rounds(), [&](std::size_t which) {
    const auto cost = cost_of(commands[which], shape, crowd);
    return std::vector{cost.own_us, cost.workload_us, cost.resident_mb, cost.peak_mb};
  });
  const auto& ours = medians[0];
  const auto& peer = medians[1];
  report("CPU per tick, " + shape.title, "us", ours[0],
         shape.with_peer ? std::optional{peer[0]} : std::nullopt, "perf stat");
  if (!shape.busy && shape.with_peer)
    fmt::print(
        "  the workload's own CPU per tick: {:.0f} us alone, {:.0f} us under Ergon, {:.0f} us "
        "under perf stat\n",
        medians[2][1], ours[1], peer[1]);
  fmt::print("  resident memory: {:.1f} MB, {:.1f} MB at its peak\n", ours[2], ours[3]);
}

const Benchmark ticks_2000{"ticks-2000",
                           [] { compare_ticks({"2,000 threads in 200 processes", 200, 10}); }};
const Benchmark ticks_200{"ticks-200", [] { compare_ticks({"200 threads", 1, 200}); }};
const Benchmark ticks_4{"ticks-4", [] { compare_ticks({"4 threads", 1, 4}); }};
const Benchmark ticks_20000{"ticks-20000", [] {
                              compare_ticks({.title = "20,000 threads in 2,000 processes",
                                             .processes = 2000,
                                             .threads_each = 10,
                                             .with_peer = false});
                            }};
const Benchmark ticks_user{
    "ticks-user",
    [] { compare_ticks({"2,000 threads, as an ordinary user", 200, 10, User::ordinary}); }};
const Benchmark ticks_busy{
    "ticks-busy", [] {
      compare_ticks({.title = "8 busy threads", .processes = 1, .threads_each = 9, .busy = true});
    }};
const Benchmark ticks_targets{"ticks-targets", [] {
                                compare_ticks({.title = "1,000 targets",
                                               .processes = 1000,
                                               .threads_each = 1,
                                               .separate_targets = true});
                              }};
const Benchmark ticks_fast{
    "ticks-1ms", [] {
      compare_ticks(
          {.title = "200 threads at 1 ms", .processes = 1, .threads_each = 200, .period_ms = 1});
    }};

} // namespace

} // namespace ergon::bench
