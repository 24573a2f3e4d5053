#include <ergon/formulas/calls/tree_pair.hpp>

#include <ergon/formulas/calls/path_index.hpp>

#include <unordered_map>

namespace ergon {

std::array<CallTree, 2> aligned(const CallTree& first, const CallTree& second) {
  const std::array inputs{&first, &second};
  CallTree both{first.basis};
  std::unordered_map<std::string_view, std::uint32_t> functions;
  PathIndex index;
  std::array<std::vector<std::uint32_t>, 2> shared_nodes{{{0}, {0}}};
  for (std::size_t side = 0; side < inputs.size(); ++side) {
    for (const auto& node : std::span{inputs[side]->nodes}.subspan(1)) {
      const auto& symbol = inputs[side]->functions[node.function];
      const auto [function, is_new] =
          functions.try_emplace(symbol.name, static_cast<std::uint32_t>(both.functions.size()));
      if (is_new)
        both.functions.push_back(symbol);
      const auto caller = shared_nodes[side][node.caller];
      auto shared = index.find(caller, function->second);
      if (shared == 0) {
        shared = static_cast<std::uint32_t>(both.nodes.size());
        index.add(caller, function->second, shared);
        both.nodes.push_back({caller, function->second});
      }
      both.nodes[shared].self += node.self;
      shared_nodes[side].push_back(shared);
    }
  }
  const auto places = arrange(both);
  for (auto& node : both.nodes)
    node.self = node.total = {};
  std::array pair{both, both};
  for (std::size_t side = 0; side < inputs.size(); ++side) {
    pair[side].basis = inputs[side]->basis;
    for (std::size_t node = 0; node < shared_nodes[side].size(); ++node) {
      auto& shared = pair[side].nodes[places[shared_nodes[side][node]]];
      shared.self += inputs[side]->nodes[node].self;
      shared.total += inputs[side]->nodes[node].total;
    }
  }
  return pair;
}

} // namespace ergon
