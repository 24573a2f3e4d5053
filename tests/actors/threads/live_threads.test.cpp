#include <ergon/actors/meter.hpp>
#include <ergon/bus/error.hpp>
#include <ergon/formulas/threads/thread_tracker.hpp>
#include <ergon/sensors/scan/cpu_times.hpp>
#include <ergon/tests/support/results.hpp>

#include <algorithm>
#include <map>
#include <unistd.h>

namespace ergon {

namespace {

using namespace std::chrono_literals;

/// What a monitor saw of one run of the program `phases`, beside what that said of itself.
struct Phased {
  Phased(const std::string& phase, const std::string& backend) {
    test::Started program{{test::binary_dir() / "tests/bin/phases", phase, test::binary_dir()}};
    program.await_out("ready");
    pid = program.pid();
    Meter meter{{.backend = backend}};
    MonitorSettings settings{.targets = {Target::process(pid)}, .threads = true, .period = 100ms};
    auto monitor = meter.monitor(std::move(settings));
    monitor.on_frame([this](const Frame& frame) { take(frame); });
    CpuTimesFile times{"/proc"};
    const double taken_before_ns = times.read().value().taken_ns;
    program.send("go\n");
    program.await_out("}");
    taken_seconds = (times.read().value().taken_ns - taken_before_ns) / 1e9;
    summary = monitor.stop();
    own = test::json_lines(program.out()).at(0);
    std::ranges::copy(tracker.pending(), std::back_inserter(rows));
    for (const auto& row : rows) {
      if (row.tid == pid || row.dur < 0)
        continue;
      const double row_seconds = static_cast<double>(row.dur) / 1e9;
      seconds[group_of(row.state)] += row_seconds;
      io_seconds += row.io_wait == IoWait::yes ? row_seconds : 0;
    }
  }

  void take(const Frame& frame) {
    for (const auto& batch : frame.scheduling) {
      tracker.feed(batch->events, rows);
      functions = *batch->functions;
      for (const auto& thread : batch->threads)
        threads[thread.tid] = thread;
    }
  }

  [[nodiscard]] Figure total(std::string_view field) const {
    return summary.totals.at(first_target_row, Section::field, field);
  }

  /// Checks a group's time to 3% of the phase, and the time for which the kernel gave no events. A
  /// thread's CPU clock leaves out what a hypervisor or an interrupt took while it was running.
  void check(StateGroup group, double expected) {
    INFO("group ", static_cast<int>(group), ": ", seconds[group], " s, and by itself ", own.dump());
    double unseen = own["wall"];
    for (const auto& [seen, time] : seconds)
      unseen -= time;
    unseen = tracker.counts().gaps > 0 ? std::max(unseen, 0.0) : 0;
    CHECK(std::abs(seconds[group] - expected) <=
          0.03 * own["wall"].get<double>() + unseen + taken_seconds);
  }

  int pid = 0;
  test::Json own;
  Summary summary;
  ThreadTracker tracker;
  std::vector<StateRow> rows;
  std::vector<std::string> functions;
  std::map<int, ThreadInfo> threads;
  std::map<StateGroup, double> seconds; ///< Of the threads that ran the phase.
  double io_seconds = 0;
  double taken_seconds = 0;
};

bool can_use(const std::string& backend) {
  try {
    Meter{{.backend = backend}}.monitor({.targets = {Target::process(::getpid())}}).abandon();
    return true;
  } catch (const Error& error) {
    test::skip(error.what());
    return false;
  }
}

} // namespace

TEST_CASE("live threads: known phases give their states within 3%") {
  if (!can_use("bpf"))
    return;
  for (const std::string phase : {"spin", "sleep", "contend", "io"}) {
    INFO(phase);
    Phased run{phase, "bpf"};
    const double cpu = run.own["cpu"];
    // The kernel's figure starts once a woken thread is queued, and ours at the waking. Between the
    // two, a hypervisor may have to start the idle CPU, and the I/O phase has many such wakings.
    const double queued = run.own["runnable"];
    const auto blocks = std::ranges::count(run.rows, IoWait::yes, &StateRow::io_wait);
    const double runnable = std::clamp(run.seconds[StateGroup::runnable], queued,
                                       queued + 200e-6 * static_cast<double>(blocks));
    const double waiting = run.own["wall"].get<double>() - cpu - runnable;
    run.check(StateGroup::running, cpu);
    run.check(StateGroup::runnable, runnable);
    run.check(phase == "io" ? StateGroup::blocked : StateGroup::sleeping, waiting);
    if (phase == "io" && waiting > 0.05)
      CHECK(run.io_seconds > 0);
    const auto named = std::ranges::count_if(run.threads, [&](const auto& entry) {
      return entry.second.name == phase && entry.second.pid == run.pid && entry.second.rows;
    });
    CHECK(named == (phase == "contend" ? 3 : 1));
    const double all = run.total("running_seconds").value + run.total("runnable_seconds").value +
                       run.total("sleeping_seconds").value + run.total("blocked_seconds").value +
                       run.total("unknown_seconds").value;
    CHECK(all == doctest::Approx(run.total("threads").value * run.summary.totals.tick.seconds())
                     .epsilon(0.001));
    CHECK(all == doctest::Approx(run.own["wall"].get<double>() + run.summary.totals.tick.seconds())
                     .epsilon(0.03));
    if (phase == "sleep")
      CHECK(std::ranges::count(run.functions, "hrtimer_nanosleep") == 1);
  }
}

TEST_CASE("live threads: perf's switch records give running time, and leave the rest unknown") {
  if (!can_use("perf"))
    return;
  Phased run{"contend", "perf"};
  run.check(StateGroup::running, run.own["cpu"]);
  run.check(StateGroup::runnable, run.own["runnable"]);
  CHECK(run.total("runnable_seconds").has(Mark::partial));
  CHECK(run.total("unknown_seconds").value > 0.4);
  CHECK_FALSE(run.total("sleeping_seconds").known());
  CHECK_FALSE(run.total("io_wait_seconds").known());
}

} // namespace ergon
