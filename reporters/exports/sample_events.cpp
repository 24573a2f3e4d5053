#include <ergon/reporters/exports/trace_parts.hpp>

#include <ergon/recording/calls/call_search.hpp>
#include <ergon/reporters/json_text.hpp>

#include <algorithm>
#include <fmt/format.h>
#include <ranges>
#include <unordered_set>

namespace ergon::exports {

namespace {

/// One thread's samples as a profile of V8's, the only kind that Perfetto reads from JSON. A node's
/// id is its stack's plus 1, and 1 is the root.
class ThreadProfile {
public:
  ThreadProfile(const Sample& first, std::size_t id, const CallNames& names, EventList& events)
      : head_{fmt::format(
            R"({{"ph":"P","cat":"disabled-by-default-v8.cpu_profiler","id":"{:#x}","pid":{},"tid":{},"ts":)",
            id, first.pid, first.tid)},
        names_{names}, events_{events}, now_us_{events.whole_microseconds(first.ts)} {
    events_.start(head_, first.ts)
        .add(fmt::format(R"(,"name":"Profile","args":{{"data":{{"startTime":{}}}}}}})", now_us_));
  }

  void add_chunk(std::span<const Sample> samples) {
    auto& text = events_.start(head_, samples.back().ts);
    text.add(R"(,"name":"ProfileChunk","args":{"data":{"cpuProfile":{"nodes":[)");
    any_node_ = false;
    for (const auto& sample : samples)
      add_nodes(sample.stack, text);
    const auto add_list = [&](std::string_view lead, const auto& number_of) {
      text.add(lead);
      for (const auto& sample : samples) {
        text.add(&sample == samples.data() ? '[' : ',');
        text.add_integer(static_cast<std::int64_t>(number_of(sample)));
      }
      text.add(']');
    };
    add_list(R"(],"samples":)", [](const Sample& sample) { return sample.stack + 1; });
    add_list(R"(},"timeDeltas":)", [this](const Sample& sample) {
      const auto us = events_.whole_microseconds(sample.ts);
      return us - std::exchange(now_us_, us);
    });
    add_list(R"(,"weightsNs":)", [](const Sample& sample) { return sample.weight_ns; });
    if (std::ranges::any_of(samples, [](const Sample& sample) { return sample.count != 1; }))
      add_list(R"(,"counts":)", [](const Sample& sample) { return sample.count; });
    text.add("}}}");
  }

private:
  /// Adds the nodes of a stack that are new, callers first.
  void add_nodes(StackId stack, Spool& text) {
    fresh_.clear();
    for (; given_.insert(stack).second; stack = stack == 0 ? 0 : names_.stack(stack).caller)
      fresh_.push_back(stack);
    for (const auto id : std::views::reverse(fresh_)) {
      text.add(std::exchange(any_node_, true) ? "," : "");
      if (id == 0) {
        text.add(R"j({"id":1,"callFrame":{"functionName":"(root)"}})j");
        continue;
      }
      const auto [caller, symbol] = names_.stack(id);
      text.add(fmt::format(R"({{"id":{},"parent":{},"callFrame":{{"functionName":{},"url":{}}}}})",
                           id + 1, caller + 1, json_string(names_.symbol(symbol).name),
                           json_string(names_.symbol(symbol).module)));
    }
  }

  std::string head_;
  const CallNames& names_;
  EventList& events_;
  std::int64_t now_us_;
  std::unordered_set<StackId> given_;
  std::vector<StackId> fresh_;
  bool any_node_ = false;
};

} // namespace

void add_sample_events(const recording::CallStore& store, recording::TimeRange range,
                       EventList& events) {
  constexpr std::ptrdiff_t most_in_chunk = 256;
  const auto thread_of = [](const Sample& sample) { return std::pair{sample.pid, sample.tid}; };
  std::map<std::pair<int, int>, ThreadProfile> profiles;
  std::vector<Sample> sorted;
  recording::SampleSearch search{store, range};
  for (auto samples = search.next(); !samples.empty(); samples = search.next()) {
    sorted.assign(samples.begin(), samples.end());
    std::ranges::stable_sort(sorted, {}, thread_of);
    for (auto first = sorted.begin(); first != sorted.end();) {
      const auto thread = thread_of(*first);
      const auto end = std::ranges::upper_bound(
          first, first + std::min(most_in_chunk, sorted.end() - first), thread, {}, thread_of);
      profiles.try_emplace(thread, *first, profiles.size() + 1, store.names(), events)
          .first->second.add_chunk({first, end});
      first = end;
    }
  }
}

} // namespace ergon::exports
