#include <ergon/formulas/calls/flat_profile.hpp>

#include <algorithm>
#include <optional>

namespace ergon {

namespace {

/// Sums the nodes by the function that `row_of` gives for each, if any.
template <class RowOf>
std::vector<FlatRow> sum_nodes(const CallTree& tree, RowOf row_of) {
  constexpr auto none = std::numeric_limits<std::uint32_t>::max();
  std::vector<FlatRow> rows;
  std::vector<std::uint32_t> positions(tree.functions.size(), none);
  std::vector<std::uint32_t> on_path(tree.functions.size());
  std::vector<std::optional<std::uint32_t>> path;
  for (const auto& node : std::span{tree.nodes}.subspan(1)) {
    for (; path.size() >= node.depth; path.pop_back())
      if (const auto left = path.back())
        --on_path[*left];
    const std::optional<std::uint32_t> function = path.emplace_back(row_of(node));
    if (!function)
      continue;
    auto& position = positions[*function];
    if (position == none) {
      position = static_cast<std::uint32_t>(rows.size());
      rows.push_back({*function});
    }
    rows[position].self += node.self;
    if (on_path[*function]++ == 0)
      rows[position].total += node.total;
  }
  return rows;
}

} // namespace

double figure_of(const FlatRow& row, const CallBasis& basis, FlatOrder order) {
  switch (order) {
  case FlatOrder::self: return static_cast<double>(basis.weight(row.self));
  case FlatOrder::total: return static_cast<double>(basis.weight(row.total));
  case FlatOrder::calls: return static_cast<double>(row.self.calls);
  case FlatOrder::samples: return static_cast<double>(row.self.samples);
  case FlatOrder::self_joules: return row.self.joules;
  case FlatOrder::total_joules: return row.total.joules;
  case FlatOrder::name: break;
  }
  return 0;
}

void sort_rows(std::vector<FlatRow>& rows, const CallTree& tree, FlatOrder order) {
  std::ranges::sort(rows, {}, [&](const FlatRow& row) {
    const auto& function = tree.functions[row.function];
    return std::tuple{-figure_of(row, tree.basis, order), std::string_view{function.name},
                      std::string_view{function.module}};
  });
}

std::vector<FlatRow> flat_profile(const CallTree& tree) {
  auto rows = sum_nodes(tree, [](const CallNode& node) { return node.function; });
  sort_rows(rows, tree, FlatOrder::self);
  return rows;
}

std::vector<FlatRow> callers_of(const CallTree& tree, std::uint32_t function) {
  auto rows = sum_nodes(tree, [&](const CallNode& node) {
    return node.function == function ? std::optional{tree.nodes[node.caller].function}
                                     : std::nullopt;
  });
  sort_rows(rows, tree, FlatOrder::total);
  return rows;
}

std::vector<FlatRow> callees_of(const CallTree& tree, std::uint32_t function) {
  auto rows = sum_nodes(tree, [&](const CallNode& node) {
    return tree.nodes[node.caller].function == function ? std::optional{node.function}
                                                        : std::nullopt;
  });
  sort_rows(rows, tree, FlatOrder::total);
  return rows;
}

} // namespace ergon
