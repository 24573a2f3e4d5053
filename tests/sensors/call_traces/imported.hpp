#pragma once

#include <ergon/bus/calls.hpp>
#include <ergon/sensors/traces/trace_source.hpp>
#include <ergon/tests/support/support.hpp>

#include <fmt/format.h>
#include <map>

namespace ergon::test {

/// The calls and samples of a series of batches, whose promises it checks.
struct Imported {
  struct Call {
    int pid;
    int tid;
    std::size_t depth;
    std::int64_t ts;
    std::int64_t dur;
    std::string name;
  };

  Imported() = default;

  explicit Imported(const std::filesystem::path& path) {
    TraceSource source{{path}};
    while (const auto frame = source.next(heard)) {
      for (const auto& batch : frame->scheduling)
        sched_events += batch->events.size();
      for (const auto& batch : frame->calls)
        take(*batch);
    }
    kind = source.kind();
  }

  void take(const CallBatch& batch) {
    symbols.insert(symbols.end(), batch.symbols.begin(), batch.symbols.end());
    stacks.insert(stacks.end(), batch.stacks.begin(), batch.stacks.end());
    samples.insert(samples.end(), batch.samples.begin(), batch.samples.end());
    for (const auto& thread : batch.threads)
      threads[{thread.pid, thread.tid}] = thread.name;
    for (const auto& [pid, tid, events, cpu_ns] : batch.calls) {
      auto& stack = open[{pid, tid}];
      auto latest_ns = batch.begin_ns;
      for (const auto& [ts, symbol] : events) {
        if (ts < std::exchange(latest_ns, ts) || ts > batch.end_ns ||
            (symbol == 0 && stack.empty()))
          throw std::logic_error{"an event is out of place"};
        if (symbol != 0) {
          stack.push_back(calls.size());
          calls.push_back({pid, tid, stack.size(), ts, -1, symbols.at(symbol - 1).name});
        } else {
          calls[stack.back()].dur = ts - calls[stack.back()].ts;
          stack.pop_back();
        }
      }
    }
  }

  /// Returns "NAME START-END" in microseconds for each call, after a dot for each of its callers.
  [[nodiscard]] std::string outline() const {
    std::vector<std::string> parts;
    parts.reserve(calls.size());
    for (const auto& call : calls)
      parts.push_back(fmt::format("{}{} {}-{}", std::string(call.depth - 1, '.'), call.name,
                                  call.ts / 1000,
                                  call.dur < 0 ? "" : std::to_string((call.ts + call.dur) / 1000)));
    return fmt::to_string(fmt::join(parts, " "));
  }

  /// Outermost first.
  [[nodiscard]] std::vector<Symbol> frames_of(const Sample& sample) const {
    std::vector<Symbol> frames;
    for (auto stack = sample.stack; stack != 0; stack = stacks.at(stack - 1).caller)
      frames.insert(frames.begin(), symbols.at(stacks.at(stack - 1).symbol - 1));
    return frames;
  }

  /// Returns "OUTER;INNER COUNT" for each path, sorted.
  [[nodiscard]] std::string folded() const {
    std::map<std::string, std::uint64_t> counts;
    for (const auto& sample : samples) {
      std::string path;
      for (const auto& frame : frames_of(sample))
        path += (path.empty() ? "" : ";") + frame.name;
      counts[path] += sample.count;
    }
    std::string text;
    for (const auto& [path, count] : counts)
      text += fmt::format("{} {}\n", path, count);
    return text;
  }

  /// Returns "NAME COUNT" for each anomaly that happened.
  [[nodiscard]] std::string anomalies() const {
    std::vector<std::string> parts;
    for (std::size_t index = 0; index < anomaly_table.size(); ++index)
      if (const auto times = heard.times(static_cast<Anomaly>(index)); times > 0)
        parts.push_back(fmt::format("{} {}", anomaly_table[index].name, times));
    return fmt::to_string(fmt::join(parts, ", "));
  }

  Heard heard;
  std::string kind;
  std::vector<Symbol> symbols;
  std::vector<Stack> stacks;
  std::vector<Sample> samples;
  std::vector<Call> calls;
  std::map<std::pair<int, int>, std::string> threads;
  std::map<std::pair<int, int>, std::vector<std::size_t>> open;
  std::size_t sched_events = 0;
};

inline Imported imported(std::string_view text) {
  return Imported{Scratch{}.write("trace", text)};
}

} // namespace ergon::test
