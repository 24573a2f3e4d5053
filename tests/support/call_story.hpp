#pragma once

#include <ergon/bus/calls.hpp>
#include <ergon/formulas/calls/flat_profile.hpp>

#include <algorithm>
#include <map>

namespace ergon::test {

/// Makes the frames of a monitor from what its threads do. Times are in units of `unit_ns`, and
/// each tick is ten of them. Threads below 20 are of the application "a", and the rest of "b".
class CallStory {
public:
  static constexpr std::int64_t tick_units = 10;

  /// The ticks' joules are those of "a", and "b" uses none.
  explicit CallStory(std::vector<Figure> joules, std::int64_t unit_ns = 100'000'000)
      : joules_{std::move(joules)}, unit_ns_{unit_ns}, calls_(joules_.size()),
        scheduling_(joules_.size()) {}

  [[nodiscard]] std::int64_t ns(std::int64_t units) const { return units * unit_ns_; }

  /// The batch that holds a time.
  CallBatch& batch_at(std::int64_t time) { return calls_.at(tick_of(time)); }

  SymbolId symbol(const std::string& name) {
    auto& symbols = calls_.front().symbols;
    const auto found = std::ranges::find(symbols, name, &Symbol::name) - symbols.begin();
    if (found == std::ssize(symbols))
      symbols.push_back({name, "/bin/a"});
    return static_cast<SymbolId>(found + 1);
  }

  /// An empty name is an exit.
  void step(int tid, std::int64_t time, const std::string& name, std::int64_t cpu = -1) {
    auto& all = batch_at(time).calls;
    if (all.empty() || all.back().tid != tid)
      all.push_back({pid_of(tid), tid});
    all.back().events.push_back({ns(time), name.empty() ? 0 : symbol(name)});
    if (cpu >= 0)
      all.back().cpu_ns.push_back(ns(cpu));
  }

  void steps(int tid, const std::vector<std::pair<std::int64_t, std::string>>& all) {
    for (const auto& [time, name] : all)
      step(tid, time, name);
  }

  void sample(int tid, std::int64_t time, const std::vector<std::string>& path) {
    auto& stacks = calls_.front().stacks;
    StackId stack = 0;
    for (const auto& name : path) {
      stacks.push_back({stack, symbol(name)});
      stack = static_cast<StackId>(stacks.size());
    }
    batch_at(time).samples.push_back({ns(time), pid_of(tid), tid, stack, 1, unit_ns_});
  }

  /// The thread is on a CPU for this time.
  void runs(int tid, std::int64_t from, std::int64_t to) {
    scheduled = true;
    scheduling_.at(tick_of(from))
        .events.push_back(SchedEvent::switched(ns(from), tid, 0, ThreadState::runnable, tid));
    scheduling_.at(tick_of(to))
        .events.push_back(SchedEvent::switched(ns(to), tid, tid, ThreadState::sleeping, 0));
  }

  [[nodiscard]] std::vector<Frame> frames() const {
    static const auto rows = make_rows({{Kind::app, "a"}, {Kind::app, "b"}});
    static const auto joules = make_column({Section::field, "joules", "J"});
    static const auto seconds = make_column({Section::field, "cpu_seconds", "s"});
    std::vector<Frame> all(joules_.size());
    for (std::size_t i = 0; i < all.size(); ++i) {
      auto& frame = all[i];
      const auto begin_ns = ns(static_cast<std::int64_t>(i) * tick_units);
      frame.tick = {.time_ns = begin_ns + ns(tick_units), .interval_ns = ns(tick_units)};
      frame.set_rows(rows);
      const auto figures = frame.add(joules);
      figures[first_target_row] = joules_[i];
      figures[first_target_row + 1] = {joules_of_b, joules_[i].marks};
      figures[targets_row] = {joules_[i].value + joules_of_b, joules_[i].marks};
      std::ranges::fill(frame.add(seconds), Figure{cpu_seconds});

      auto calls = calls_[i];
      auto scheduling = scheduling_[i];
      calls.begin_ns = scheduling.begin_ns = begin_ns;
      calls.end_ns = scheduling.end_ns = frame.tick.time_ns;
      if (i == 0)
        calls.threads = threads_of(*rows);
      frame.calls = {std::make_shared<const CallBatch>(std::move(calls))};
      std::ranges::stable_sort(scheduling.events, {}, &SchedEvent::ts);
      if (scheduled)
        frame.scheduling = {std::make_shared<const SchedBatch>(std::move(scheduling))};
    }
    return all;
  }

  double joules_of_b = 0;
  double cpu_seconds = 0; ///< Of each row in each tick.
  bool scheduled = false;

private:
  static int pid_of(int tid) { return tid / 10 * 10; }

  static std::vector<ThreadInfo> threads_of(const std::vector<Row>& rows) {
    std::vector<ThreadInfo> threads;
    for (const int tid : {10, 11, 12, 20})
      threads.push_back({tid, pid_of(tid), "thread" + std::to_string(tid),
                         std::make_shared<const std::vector<Row>>(
                             1, rows[first_target_row + (tid < 20 ? 0 : 1)])});
    return threads;
  }

  [[nodiscard]] std::size_t tick_of(std::int64_t time) const {
    return std::min(static_cast<std::size_t>(time / tick_units), joules_.size() - 1);
  }

  std::vector<Figure> joules_;
  std::int64_t unit_ns_;
  std::vector<CallBatch> calls_;
  std::vector<SchedBatch> scheduling_;
};

/// Each path's own cost, by its names joined with ';'.
inline std::map<std::string, CallCost> costs_by_path(const CallTree& tree) {
  std::vector<std::string> paths{""};
  std::map<std::string, CallCost> costs;
  for (const auto& node : std::span{tree.nodes}.subspan(1)) {
    paths.push_back(paths[node.caller] + (node.caller == 0 ? "" : ";") +
                    tree.functions[node.function].name);
    costs[paths.back()] = node.self;
  }
  return costs;
}

inline std::map<std::string, FlatRow> rows_by_name(const CallTree& tree) {
  std::map<std::string, FlatRow> rows;
  for (const auto& row : flat_profile(tree))
    rows[tree.functions[row.function].name] = row;
  return rows;
}

/// Two seconds that used 6 J and then 4 J. Thread 10 sleeps from 0.6 to 1.4 s, and 11 never does.
///
///     10  main 0-1.8 { work 0.1-0.6 { work 0.2-0.5 { leaf 0.3-0.4 } }, wait 0.6-1.4, leaf 1.4-1.7
///     } 11  worker 0.2-0.8 { leaf 0.4-0.6 }
inline CallStory usual_story() {
  CallStory story{{{6, Mark::measured}, {4, Mark::measured}}};
  story.steps(10, {{0, "main"}, {1, "work"}, {2, "work"}, {3, "leaf(int)"}, {4, ""}, {5, ""}});
  story.steps(10, {{6, ""}, {6, "wait"}, {14, ""}, {14, "leaf(int)"}, {17, ""}, {18, ""}});
  story.steps(11, {{2, "worker"}, {4, "leaf(int)"}, {6, ""}, {8, ""}});
  story.runs(10, 0, 6);
  story.runs(10, 14, 18);
  story.runs(11, 2, 8);
  return story;
}

} // namespace ergon::test
