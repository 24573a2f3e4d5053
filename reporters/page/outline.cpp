#include <ergon/reporters/page/outline.hpp>

#include <ergon/formulas/calls/flat_profile.hpp>

#include <algorithm>
#include <numeric>

namespace ergon::page {

namespace {

double greatest_share(const CallCost& part, const CallCost& whole) {
  const auto share = [&](auto member) {
    return whole.*member > 0
               ? static_cast<double>(part.*member) / static_cast<double>(whole.*member)
               : 0.0;
  };
  return std::max({share(&CallCost::calls), share(&CallCost::samples), share(&CallCost::ns),
                   share(&CallCost::cpu_ns), share(&CallCost::joules)});
}

/// Marks the things with the greatest totals, and of equal ones the earliest.
template <class Thing>
std::vector<bool> heaviest(const std::vector<Thing>& things, std::size_t most,
                           const CallCost& whole) {
  std::vector<std::pair<double, std::size_t>> order;
  order.reserve(things.size());
  for (const auto& thing : things)
    order.emplace_back(-greatest_share(thing.total, whole), order.size());
  most = std::min(most, order.size());
  std::ranges::nth_element(order, order.begin() + static_cast<std::ptrdiff_t>(most));
  std::vector<bool> marked(things.size());
  for (const auto& [share, position] : std::span{order}.first(most))
    marked[position] = true;
  return marked;
}

} // namespace

Outline::Outline(const CallTree& tree, std::size_t most_paths, std::size_t most_listed) {
  const auto rows = flat_profile(tree);
  const auto listed = heaviest(rows, most_listed, tree.total());
  for (std::size_t row = 0; row < rows.size(); ++row)
    if (listed[row])
      add_function(tree.functions[rows[row].function]);
  listed_ = functions_.size();
  functions_left_out_ = rows.size() - listed_;

  static const Symbol rest{std::string{rest_name}};
  auto kept = heaviest(tree.nodes, most_paths + 1, tree.total());
  kept[0] = true;
  std::vector<std::uint32_t> places(tree.nodes.size());
  for (std::size_t i = 1; i < tree.nodes.size(); ++i) {
    const auto& node = tree.nodes[i];
    const auto caller = places[node.caller];
    kept[i] = kept[i] && kept[node.caller];
    if (kept[i]) {
      places[i] = add_path(caller, tree.functions[node.function]);
      continue;
    }
    ++paths_left_out_;
    if (kept[node.caller] && rests_[caller] == caller) {
      const auto path = add_path(caller, rest);
      rests_[caller] = path;
    }
  }
}

std::uint32_t Outline::add_function(const Symbol& function) {
  const auto [entry, added] = by_name_.try_emplace({function.name, function.module},
                                                   static_cast<std::uint32_t>(functions_.size()));
  if (added)
    functions_.push_back(&function);
  return entry->second;
}

std::uint32_t Outline::add_path(std::uint32_t caller, const Symbol& function) {
  const auto path = static_cast<std::uint32_t>(paths_.size());
  paths_.push_back({caller, add_function(function)});
  rests_.push_back(path);
  index_.add(caller, paths_.back().symbol + 1, path);
  return path;
}

Outline::Places Outline::places_of(const CallTree& tree) const {
  Places places{.paths = {0}};
  for (const auto& function : tree.functions) {
    const auto found = by_name_.find({function.name, function.module});
    places.functions.push_back(found == by_name_.end() ? absent : found->second);
  }
  for (const auto& node : std::span{tree.nodes}.subspan(1)) {
    const auto caller = places.paths[node.caller];
    const auto function = places.functions[node.function];
    const auto path = function == absent ? 0 : index_.find(caller, function + 1);
    places.paths.push_back(path != 0 ? path : rests_[caller]);
  }
  return places;
}

} // namespace ergon::page
