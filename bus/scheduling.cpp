#include <ergon/bus/scheduling.hpp>

#include <algorithm>
#include <array>
#include <map>

namespace ergon {

std::string_view to_string(ThreadState state) {
  constexpr std::array<std::string_view, 14> names{"Running", "R", "R+", "S", "D", "DK", "I",
                                                   "T",       "t", "P",  "X", "Z", "x",  "Off"};
  const auto position = static_cast<std::size_t>(state);
  return position < names.size() ? names[position] : "?";
}

SchedEvent SchedEvent::lost(std::int64_t ts, std::uint64_t events) {
  constexpr std::uint64_t most = std::numeric_limits<std::int32_t>::max();
  return {ts, 0, static_cast<std::int32_t>(std::min(events, most)), 0, Type::lost};
}

std::shared_ptr<const std::vector<std::string>> SchedBatch::no_functions() {
  static const auto none = std::make_shared<const std::vector<std::string>>(1);
  return none;
}

std::uint64_t drop_excess_events(SchedBatches& batches, std::size_t most) {
  std::size_t held = 0;
  const auto excess = std::ranges::find_if(
      batches, [&](const auto& batch) { return (held += batch->events.size()) > most; });
  if (excess == batches.end())
    return 0;
  const auto& last = *batches.back();
  SchedBatch rest{(*excess)->begin_ns, last.end_ns,       {}, {}, last.functions,
                  last.whole_machine,  last.switches_only};
  std::uint64_t dropped = 0;
  std::uint64_t lost_before = 0;
  std::map<int, ThreadInfo> threads;
  for (const auto& batch : std::span{excess, batches.end()}) {
    for (const auto& event : batch->events) {
      if (event.type == SchedEvent::Type::lost)
        lost_before += static_cast<std::uint64_t>(event.other);
      else
        ++dropped;
    }
    for (const auto& thread : batch->threads)
      threads[thread.tid] = thread;
  }
  rest.events = {SchedEvent::lost(rest.begin_ns, dropped + lost_before)};
  for (auto& [tid, thread] : threads)
    rest.threads.push_back(std::move(thread));
  batches.erase(excess, batches.end());
  batches.push_back(std::make_shared<const SchedBatch>(std::move(rest)));
  return dropped;
}

} // namespace ergon
