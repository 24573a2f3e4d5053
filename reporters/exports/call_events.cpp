#include <ergon/reporters/exports/trace_parts.hpp>

#include <ergon/reporters/exports/names.hpp>
#include <ergon/reporters/json_text.hpp>

#include <algorithm>
#include <fmt/format.h>

namespace ergon::exports {

namespace {

class CallEvents {
public:
  CallEvents(const recording::CallStore& store, recording::TimeRange range, EventList& events)
      : store_{store}, range_{range}, events_{events},
        endings_{store.names(),
                 [](std::string_view name) { return ",\"name\":" + json_string(name) + '}'; }} {}

  void add_thread(const recording::CallThread& thread) {
    const auto head = [&](char phase) {
      return fmt::format(R"({{"ph":"{}","pid":{},"tid":{},"ts":)", phase, thread.pid, thread.tid);
    };
    begin_ = head('B');
    end_ = head('E');
    inside_ = false;
    cpu_ns_ = 0;
    // The last block says which calls never closed, however early it ends.
    const auto first = std::partition_point(
        thread.blocks.begin(), thread.blocks.end() - 1,
        [&](const auto& block) { return block.range.last_ns < range_.first_ns; });
    store_.read_head(*first, head_);
    open_.clear();
    for (const auto& call : head_.open)
      open_.push_back(call.symbol);
    for (auto block = first;
         block != thread.blocks.end() && block->range.first_ns <= range_.last_ns; ++block)
      add_block(*block);
    enter_range();
    for (; !open_.empty() && range_.last_ns < store_.extent()->last_ns; open_.pop_back())
      events_.start(end_, range_.last_ns).add('}');
  }

private:
  void enter_range() {
    if (std::exchange(inside_, true))
      return;
    for (const auto symbol : open_)
      events_.start(begin_, range_.first_ns).add(endings_[symbol]);
  }

  void add_block(const recording::CallBlock& block) {
    store_.read_events(block, calls_);
    for (std::size_t i = 0; i < calls_.events.size(); ++i) {
      const auto [ts, symbol] = calls_.events[i];
      if (ts > range_.last_ns)
        return;
      if (symbol == 0 && open_.empty())
        continue;
      if (ts >= range_.first_ns)
        add_event(i);
      if (symbol == 0)
        open_.pop_back();
      else
        open_.push_back(symbol);
    }
    cpu_ns_ += calls_.cpu_ns.empty() ? 0 : calls_.cpu_ns.back();
  }

  void add_event(std::size_t position) {
    const auto [ts, symbol] = calls_.events[position];
    enter_range();
    auto& text = events_.start(symbol == 0 ? end_ : begin_, ts);
    if (!calls_.cpu_ns.empty()) {
      text.add(",\"tts\":");
      events_.add_microseconds(cpu_ns_ + calls_.cpu_ns[position]);
    }
    if (symbol == 0)
      text.add('}');
    else
      text.add(endings_[symbol]);
  }

  const recording::CallStore& store_;
  recording::TimeRange range_;
  EventList& events_;
  Spellings endings_;
  std::string begin_;
  std::string end_;
  recording::CallBlockHead head_;
  ThreadCalls calls_;
  std::vector<SymbolId> open_;
  std::int64_t cpu_ns_ = 0; ///< The thread's CPU clock at the start of the block.
  bool inside_ = false;     ///< The calls that were open at the range's start have been begun.
};

} // namespace

void add_call_events(const recording::CallStore& store, recording::TimeRange range,
                     EventList& events) {
  CallEvents calls{store, range, events};
  for (const auto& thread : store.threads())
    if (!thread.blocks.empty())
      calls.add_thread(thread);
}

} // namespace ergon::exports
