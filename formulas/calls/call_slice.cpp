#include <ergon/formulas/calls/call_slice.hpp>

#include <algorithm>

namespace ergon {

[[gnu::noinline]] std::uint32_t SliceBuilder::add_node(std::uint32_t caller, SymbolId symbol) {
  const auto node = static_cast<std::uint32_t>(slice_.nodes.size());
  slice_.nodes.push_back({caller, symbol});
  entered_.push_back(0);
  index_.add(caller, symbol, node);
  return node;
}

template <bool with_cpu>
void SliceBuilder::follow(CallPosition& position, std::span<const CallEvent> events,
                          std::span<const std::int64_t> cpu_ns) {
  auto now = position.ts;
  auto cpu_now = position.cpu_ns;
  auto current = current_;
  auto innermost_older = current; // The older calls' nodes are numbered by depth.
  auto* nodes = slice_.nodes.data();
  auto* entered = entered_.data();
  for (std::size_t i = 0; i < events.size(); ++i) {
    const auto ts = std::max(now, events[i].ts);
    nodes[current].ns += ts - std::exchange(now, ts);
    if constexpr (with_cpu) {
      const auto cpu = std::max(cpu_now, cpu_ns[i]);
      nodes[current].cpu_ns += cpu - std::exchange(cpu_now, cpu);
    }
    if (const auto symbol = events[i].symbol; symbol != 0) {
      auto callee = index_.find(current, symbol);
      if (callee == 0) [[unlikely]] {
        callee = add_node(current, symbol);
        nodes = slice_.nodes.data();
        entered = entered_.data();
      }
      current = callee;
      ++nodes[current].calls;
      entered[current] = ts;
      continue;
    }
    if (current == innermost_older && current != 0) [[unlikely]] {
      exits_.push_back(ts);
      --innermost_older;
    }
    current = nodes[current].caller;
  }
  position.ts = now;
  position.cpu_ns = cpu_now;
  current_ = current;
}

CallSlice& SliceBuilder::build(CallPosition& position, std::span<const CallEvent> events,
                               std::span<const std::int64_t> cpu_ns) {
  slice_.nodes.assign(1, {});
  entered_.assign(1, 0);
  exits_.clear();
  index_.clear();
  current_ = 0;
  for (const auto& call : position.open) {
    current_ = add_node(current_, call.symbol);
    entered_[current_] = call.ts;
  }
  slice_.has_cpu = !cpu_ns.empty();
  slice_.has_cpu ? follow<true>(position, events, cpu_ns) : follow<false>(position, events, cpu_ns);
  position.open.clear();
  for (auto node = current_; node != 0; node = slice_.nodes[node].caller)
    position.open.push_back({entered_[node], slice_.nodes[node].symbol});
  std::ranges::reverse(position.open);
  return slice_;
}

void SliceBuilder::extend(CallPosition& position, std::int64_t ts, std::int64_t cpu_ns) {
  auto& node = slice_.nodes[current_];
  if (ts > position.ts)
    node.ns += ts - std::exchange(position.ts, ts);
  if (cpu_ns > position.cpu_ns)
    node.cpu_ns += cpu_ns - std::exchange(position.cpu_ns, cpu_ns);
}

} // namespace ergon
