#include <ergon/formulas/calls/call_tree.hpp>

#include <algorithm>
#include <numeric>

namespace ergon {

double CallTree::percent(const CallCost& cost) const {
  const auto whole = basis.weight(total());
  return whole == 0 ? Figure{}.value
                    : 100 * static_cast<double>(basis.weight(cost)) / static_cast<double>(whole);
}

double CallTree::unnamed_share() const {
  double all = 0;
  double unnamed = 0;
  for (const auto& node : std::span{nodes}.subspan(1)) {
    const auto frames = static_cast<double>(basis.sampled ? node.total.samples : node.self.calls);
    all += frames;
    unnamed += functions[node.function].named ? 0 : frames;
  }
  return all == 0 ? 0 : unnamed / all;
}

std::vector<std::uint32_t> arrange(CallTree& tree) {
  auto& nodes = tree.nodes;
  std::vector<std::uint32_t> sizes(nodes.size()); // Of each subtree, as far as it is kept.
  std::vector<std::uint32_t> kept;
  for (auto& node : nodes)
    node.total = node.self;
  for (auto node = static_cast<std::uint32_t>(nodes.size() - 1); node > 0; --node) {
    if (nodes[node].total == CallCost{})
      continue;
    nodes[nodes[node].caller].total += nodes[node].total;
    sizes[nodes[node].caller] += ++sizes[node];
    kept.push_back(node);
  }
  std::ranges::sort(kept, {}, [&](std::uint32_t node) {
    return std::tuple{nodes[node].caller, -tree.basis.weight(nodes[node].total), node};
  });

  // Callers come first, so each node's place is known before its callees take theirs.
  std::vector<CallNode> arranged(kept.size() + 1);
  std::vector<std::uint32_t> places(nodes.size());
  arranged.front() = nodes.front();
  std::uint32_t caller = 0;
  std::uint32_t free_place = 1;
  for (const auto node : kept) {
    if (std::exchange(caller, nodes[node].caller) != nodes[node].caller)
      free_place = places[caller] + 1;
    places[node] = std::exchange(free_place, free_place + sizes[node]);
    auto& placed = arranged[places[node]] = nodes[node];
    placed.caller = places[caller];
    placed.depth = arranged[placed.caller].depth + 1;
  }
  nodes = std::move(arranged);
  return places;
}

} // namespace ergon
