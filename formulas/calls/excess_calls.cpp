#include <ergon/formulas/calls/excess_calls.hpp>

#include <ergon/bus/calls.hpp>

#include <algorithm>
#include <map>

namespace ergon {

namespace {

/// Appends events, but takes back an entry when its exit comes. Returns how many that spared.
std::size_t add_unpaired(ThreadCalls& kept, const ThreadCalls& more) {
  const auto all = kept.events.size() + more.events.size();
  for (std::size_t i = 0; i < more.events.size(); ++i) {
    if (more.events[i].symbol == 0 && !kept.events.empty() && kept.events.back().symbol != 0) {
      kept.events.pop_back();
      kept.cpu_ns.resize(std::min(kept.cpu_ns.size(), kept.events.size()));
      continue;
    }
    kept.events.push_back(more.events[i]);
    if (!more.cpu_ns.empty())
      kept.cpu_ns.push_back(more.cpu_ns[i]);
  }
  return all - kept.events.size();
}

template <class Item>
void append_all(std::vector<Item>& items, const std::vector<Item>& more) {
  items.insert(items.end(), more.begin(), more.end());
}

CallBatch skeleton_of(std::span<const std::shared_ptr<const CallBatch>> batches,
                      Diagnostics& diagnostics) {
  CallBatch rest{.begin_ns = batches.front()->begin_ns,
                 .end_ns = batches.back()->end_ns,
                 .probe_inside_ns = batches.back()->probe_inside_ns,
                 .probe_outside_ns = batches.back()->probe_outside_ns};
  std::map<int, ThreadInfo> threads;
  std::map<std::pair<int, int>, ThreadCalls> calls;
  for (const auto& batch : batches) {
    append_all(rest.symbols, batch->symbols);
    append_all(rest.stacks, batch->stacks);
    append_all(rest.renamed, batch->renamed);
    for (const auto& thread : batch->threads)
      threads[thread.tid] = thread;
    for (const auto& more : batch->calls) {
      auto& kept =
          calls.try_emplace({more.pid, more.tid}, ThreadCalls{more.pid, more.tid}).first->second;
      diagnostics.count(Anomaly::calls_lost, add_unpaired(kept, more));
    }
    diagnostics.count(Anomaly::samples_lost, batch->samples.size());
  }
  for (auto& [tid, thread] : threads)
    rest.threads.push_back(std::move(thread));
  for (auto& [thread, kept] : calls)
    if (!kept.events.empty())
      rest.calls.push_back(std::move(kept));
  return rest;
}

} // namespace

void drop_excess_calls(CallBatches& batches, Diagnostics& diagnostics, CallLimits most) {
  CallLimits held{0, 0, 0};
  const auto excess = std::ranges::find_if(batches, [&](const auto& batch) {
    for (const auto& calls : batch->calls)
      held.events += calls.events.size();
    held.samples += batch->samples.size();
    return ++held.batches > most.batches || held.events > most.events ||
           held.samples > most.samples;
  });
  if (excess == batches.end())
    return;
  auto rest = std::make_shared<const CallBatch>(skeleton_of({excess, batches.end()}, diagnostics));
  batches.erase(excess, batches.end());
  batches.push_back(std::move(rest));
}

} // namespace ergon
