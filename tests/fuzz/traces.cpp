// All that `import` reads: ftrace, trace-cmd and perf text, trace-event JSON and folded stacks.
// Instruments: sensors/traces/*.cpp sensors/call_traces/*.cpp
#include <ergon/bus/calls.hpp>
#include <ergon/sensors/traces/trace_source.hpp>
#include <ergon/tests/fuzz/fuzzer.hpp>

#include <algorithm>
#include <map>

namespace ergon::fuzz {

namespace {

/// Holds batches of calls to what bus/calls.hpp promises of them.
class CallPromises {
public:
  void check(const CallBatch& batch) {
    symbols_ += batch.symbols.size();
    for (const auto& stack : batch.stacks)
      require(stack.caller <= stacks_++ && stack.symbol - 1 < symbols_, "a stack's parts exist");
    for (const auto& sample : batch.samples)
      require(sample.stack - 1 < stacks_ && sample.weight_ns >= 0, "a sample is whole");
    for (const auto& calls : batch.calls) {
      auto& [depth, latest_ns] = threads_[{calls.pid, calls.tid}];
      for (const auto& [ts, symbol] : calls.events) {
        depth += symbol == 0 ? -1 : 1;
        require(depth >= 0 && symbol <= symbols_, "calls nest, and have names");
        require(std::exchange(latest_ns, ts) <= ts, "a thread's calls are in order");
      }
    }
  }

private:
  struct Thread {
    int depth = 0;
    std::int64_t latest_ns = std::numeric_limits<std::int64_t>::min();
  };

  std::size_t symbols_ = 0;
  std::size_t stacks_ = 0;
  std::map<std::pair<int, int>, Thread> threads_;
};

} // namespace

const Fuzzer traces_fuzzer{[](std::string_view input) {
  TraceSource source{{as_file(input)}};
  CallPromises promises;
  while (const auto frame = source.next(unheard())) {
    for (const auto& batch : frame->scheduling)
      require(std::ranges::is_sorted(batch->events, {}, &SchedEvent::ts), "events are in order");
    for (const auto& batch : frame->calls)
      promises.check(*batch);
  }
}};

} // namespace ergon::fuzz
