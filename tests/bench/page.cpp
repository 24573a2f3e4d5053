// The HTML page of a recording that fills every section: its size, and how soon Chromium draws it.

#include <ergon/bus/calls.hpp>
#include <ergon/reporters/recording/recorder.hpp>
#include <ergon/tests/bench/recordings.hpp>
#include <ergon/tests/support/browser.hpp>

#include <algorithm>
#include <fmt/format.h>
#include <random>

namespace ergon::bench {

namespace {

/// 1,000 threads of 200 applications take turns on 8 CPUs, and 8 of them call 2,000 functions at
/// random. Of the events, half are the scheduler's, four tenths calls' ends and a tenth samples.
class BusyMachine {
public:
  static constexpr int events_in_tick = 10'000;

  BusyMachine() {
    std::vector<Row> rows;
    for (int app = 0; app < 200; ++app) {
      rows.push_back({Kind::app, fmt::format("application-{}", app)});
      const auto own = std::make_shared<const std::vector<Row>>(1, rows.back());
      for (int tid = first_tid + 5 * app; tid < first_tid + 5 * (app + 1); ++tid)
        threads_.push_back({tid, first_tid + 5 * app, fmt::format("worker-{}", tid), own});
    }
    rows_ = make_rows(rows);
  }

  Frame next_tick() {
    Frame frame;
    frame.tick = {.time_ns = now_ns_ + tick_ns, .interval_ns = tick_ns};
    frame.set_rows(rows_);
    for (const auto& column : columns_) {
      const auto figures = frame.add(column);
      figures[targets_row] = {0, Mark::estimated};
      for (auto& figure : figures.subspan(first_target_row)) {
        figure = {skewed(1000) / 1e4, Mark::estimated};
        figures[targets_row].value += figure.value;
      }
    }
    SchedBatch switches{.begin_ns = now_ns_, .end_ns = frame.tick.time_ns};
    CallBatch calls{.begin_ns = now_ns_, .end_ns = frame.tick.time_ns};
    if (!threads_.empty())
      add_names(switches, calls);
    add_switches(switches);
    add_calls(calls);
    frame.scheduling = {std::make_shared<const SchedBatch>(std::move(switches))};
    frame.calls = {std::make_shared<const CallBatch>(std::move(calls))};
    now_ns_ += tick_ns;
    return frame;
  }

private:
  static constexpr int first_tid = 1000, cpus = 8, functions = 2000, stacks = 100'000;
  static constexpr std::int64_t tick_ns = 100'000'000;

  /// From 1 to less than `end`, and mostly small.
  int skewed(int end) {
    return static_cast<int>(std::pow(end, std::generate_canonical<double, 32>(random_)));
  }

  [[nodiscard]] std::int64_t at(int step, int steps) const {
    return now_ns_ + tick_ns * step / steps;
  }

  void add_names(SchedBatch& switches, CallBatch& calls) {
    switches.threads = calls.threads = std::exchange(threads_, {});
    for (int function = 0; function < functions; ++function)
      calls.symbols.push_back({fmt::format("module::function_{}(int)", function), "libbusy.so"});
    for (int stack = 0; stack < stacks; ++stack)
      calls.stacks.push_back({static_cast<StackId>(random_() % static_cast<unsigned>(stack + 1)),
                              static_cast<SymbolId>(skewed(functions))});
  }

  void add_switches(SchedBatch& batch) {
    constexpr int steps = events_in_tick / 4;
    for (int step = 0; step < steps; ++step) {
      int next = first_tid + skewed(1000);
      while (std::ranges::count(running_, next) > 0)
        next = first_tid + skewed(1000);
      const int cpu = step % cpus;
      const int previous = std::exchange(running_.at(static_cast<std::size_t>(cpu)), next);
      batch.events.push_back(SchedEvent::waking(at(step, steps), next, previous));
      batch.events.push_back(SchedEvent::switched(at(step, steps) + skewed(30'000), cpu, previous,
                                                  ThreadState::sleeping, next));
    }
  }

  void add_calls(CallBatch& batch) {
    constexpr int steps = events_in_tick * 4 / 10 / cpus, samples = events_in_tick / 10;
    for (int tid = first_tid; auto& depth : depths_) {
      auto& thread = batch.calls.emplace_back(tid, tid);
      tid += 5;
      for (int step = 0; step < steps; ++step) {
        const bool enters = depth < 2 + skewed(24);
        depth += enters ? 1 : -1;
        thread.events.push_back(
            {at(step, steps),
             enters ? static_cast<SymbolId>(depth < 3 ? depth : skewed(functions)) : 0});
        thread.cpu_ns.push_back(at(step, steps) / 2);
      }
    }
    for (int step = 0; step < samples; ++step)
      batch.samples.push_back({at(step, samples), first_tid, first_tid,
                               static_cast<StackId>(skewed(stacks)), 1, tick_ns / samples});
  }

  std::mt19937 random_{1};
  std::int64_t now_ns_ = 1'800'000'000'000'000'000;
  RowsPtr rows_;
  std::array<ColumnPtr, 2> columns_{make_column({Section::field, "cpu_seconds", "s"}),
                                    make_column({Section::field, "joules", "J"})};
  std::vector<ThreadInfo> threads_;
  std::array<int, cpus> running_{};
  std::array<int, cpus> depths_{};
};

void draw_page() {
  constexpr int million_events = 10;
  const Scratch folder;
  const std::string file = folder.path() / "busy.ergon";
  const std::string page = folder.path() / "busy.html";
  {
    const auto writer = recorder({file, false, {.threads = true}}).make();
    writer->start({"bpf", "tdp"});
    BusyMachine machine;
    for (int tick = 0; tick < million_events * (1'000'000 / BusyMachine::events_in_tick); ++tick)
      writer->report(machine.next_tick());
    writer->finish({});
  }
  const auto title = fmt::format("the page of {} million events", million_events);
  const auto written = must_run(ergon_with({"report", file, "--html", page}));
  report("size of " + title, "MB", static_cast<double>(std::filesystem::file_size(page)) / 1e6);
  report("CPU to write " + title, "s", written.cpu_seconds());
  fmt::print("  peak memory: {:.1f} MB\n", static_cast<double>(written.used.ru_maxrss) / 1024);
  Browser browser;
  report("time to load and draw " + title, "s",
         interleaved({[&] { return browser.open(page); }}, rounds())[0]);
}

const Benchmark page_drawn{"page", draw_page};

} // namespace

} // namespace ergon::bench
