#include <ergon/reporters/calls/listing.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/bus/text.hpp>

#include <algorithm>
#include <fmt/format.h>
#include <functional>
#include <set>

namespace ergon {

namespace {

using Role = Listing::Role;
using Lines = std::vector<Listing::Line>;

/// Says for each function whether its name has one of the parts.
std::vector<bool> functions_with(const CallTree& tree, const std::vector<std::string>& parts) {
  std::vector<bool> found(tree.functions.size());
  for (const auto& part : parts)
    for (std::size_t function = 1; function < found.size(); ++function)
      if (lower_case(tree.functions[function].name).find(lower_case(part)) != std::string::npos)
        found[function] = true;
  return found;
}

class Lister {
public:
  Lister(const CallTree& tree, const CallTree* other, const ListingSettings& settings)
      : tree_{tree}, other_{other}, settings_{settings},
        wanted_{functions_with(tree, settings.wanted)},
        unwanted_{functions_with(tree, settings.unwanted)}, listing_{settings.view} {}

  Listing list() {
    switch (settings_.view) {
    case ListingSettings::View::flat: add_rows(lines_of(Role::function, flat_profile)); break;
    case ListingSettings::View::tree: add_paths(); break;
    case ListingSettings::View::callers: add_callers(); break;
    }
    return std::move(listing_);
  }

private:
  Lines lines_of(Role role, const std::function<std::vector<FlatRow>(const CallTree&)>& rows_of) {
    std::vector<FlatRow> others(other_ == nullptr ? 0 : tree_.functions.size());
    if (other_ != nullptr)
      for (const auto& row : rows_of(*other_))
        others[row.function] = row;
    Lines lines;
    for (const auto& row : rows_of(tree_))
      lines.push_back({role, row, others.empty() ? FlatRow{} : others[row.function]});
    return lines;
  }

  /// Sorts lines, and cuts off those that are too small or too many.
  void trim(Lines& lines) {
    const auto order = settings_.order.value_or(
        settings_.view == ListingSettings::View::flat ? FlatOrder::self : FlatOrder::total);
    std::ranges::stable_sort(lines, {}, [&](const Listing::Line& line) {
      const auto less = other_ == nullptr ? 0 : figure_of(line.other, other_->basis, order);
      return std::pair{-std::abs(figure_of(line.row, tree_.basis, order) - less),
                       std::string_view{tree_.functions[line.row.function].name}};
    });
    listing_.too_small += std::erase_if(lines, [&](const Listing::Line& line) {
      return share_of(tree_, line.row) < settings_.least_percent &&
             (other_ == nullptr || share_of(*other_, line.other) < settings_.least_percent);
    });
    if (settings_.top != 0 && lines.size() > settings_.top) {
      listing_.past_top += lines.size() - settings_.top;
      lines.resize(settings_.top);
    }
  }

  /// The greater of a row's shares of the weight and of the joules.
  static double share_of(const CallTree& tree, const FlatRow& row) {
    const auto joules = tree.total().joules;
    return std::fmax(tree.percent(row.total), joules > 0 ? 100 * row.total.joules / joules : 0);
  }

  void add_rows(Lines lines) {
    std::erase_if(lines, [&](const Listing::Line& line) {
      return unwanted_[line.row.function] ||
             !(settings_.wanted.empty() || wanted_[line.row.function]);
    });
    trim(lines);
    listing_.lines.insert(listing_.lines.end(), lines.begin(), lines.end());
  }

  [[nodiscard]] std::vector<bool> wanted_paths() const {
    const auto& nodes = tree_.nodes;
    std::vector<bool> wanted(nodes.size(), settings_.wanted.empty());
    for (std::size_t node = 1; node < nodes.size(); ++node)
      wanted[node] = wanted[nodes[node].caller] || wanted_[nodes[node].function];
    for (auto node = nodes.size() - 1; node > 0; --node)
      if (wanted[node])
        wanted[nodes[node].caller] = true;
    return wanted;
  }

  void add_paths() {
    const auto& nodes = tree_.nodes;
    const auto wanted = wanted_paths();
    std::vector<std::uint32_t> sizes(nodes.size(), 1);
    for (auto node = nodes.size() - 1; node > 0; --node)
      sizes[nodes[node].caller] += sizes[node];
    const auto row_of = [](const CallNode& node) {
      return FlatRow{node.function, node.self, node.total};
    };
    for (Lines upcoming{{}}; !upcoming.empty();) {
      const auto caller = upcoming.back().node;
      if (caller != 0)
        listing_.lines.push_back(upcoming.back());
      upcoming.pop_back();
      Lines callees;
      for (auto node = caller + 1; node < caller + sizes[caller]; node += sizes[node])
        if (wanted[node] && !unwanted_[nodes[node].function])
          callees.push_back({Role::path, row_of(nodes[node]),
                             other_ == nullptr ? FlatRow{} : row_of(other_->nodes[node]), node});
      if (settings_.depth != 0 && nodes[caller].depth >= settings_.depth)
        listing_.too_deep += std::exchange(callees, {}).size();
      trim(callees);
      upcoming.insert(upcoming.end(), callees.rbegin(), callees.rend());
    }
  }

  /// Takes the name as it is, else without its parameters, else as a part of just one name.
  [[nodiscard]] Lines named_functions() {
    const auto all = lines_of(Role::function, flat_profile);
    const auto& typed = settings_.function;
    const auto name_of = [&](const Listing::Line& line) -> const std::string& {
      return tree_.functions[line.row.function].name;
    };
    Lines found;
    const auto find = [&](const auto& matches) {
      std::ranges::copy_if(all, std::back_inserter(found), matches, name_of);
      return !found.empty();
    };
    if (find([&](const std::string& name) { return name == typed; }) ||
        find([&](const std::string& name) { return name.starts_with(typed + '('); }))
      return found;
    const bool is_part = find([part = lower_case(typed)](const std::string& name) {
      return lower_case(name).find(part) != std::string::npos;
    });
    std::vector<std::string> names;
    std::ranges::transform(is_part ? found : all, std::back_inserter(names), name_of);
    if (!is_part)
      reject_name("function", typed, names);
    if (std::set(names.begin(), names.end()).size() > 1)
      throw UsageError{fmt::format("'{}' is part of {} functions' names, such as '{}' and '{}'",
                                   printable(typed), names.size(), printable(names.front()),
                                   printable(names.back()))};
    return found;
  }

  void add_callers() {
    for (const auto& line : named_functions()) {
      const auto function = line.row.function;
      listing_.lines.push_back(line);
      add_rows(lines_of(Role::caller,
                        [function](const CallTree& tree) { return callers_of(tree, function); }));
      add_rows(lines_of(Role::callee,
                        [function](const CallTree& tree) { return callees_of(tree, function); }));
    }
  }

  const CallTree& tree_;
  const CallTree* other_;
  const ListingSettings& settings_;
  std::vector<bool> wanted_; ///< By function, like `unwanted_`.
  std::vector<bool> unwanted_;
  Listing listing_;
};

} // namespace

Listing list_profile(const CallTree& tree, const CallTree* other, const ListingSettings& settings) {
  return Lister{tree, other, settings}.list();
}

} // namespace ergon
