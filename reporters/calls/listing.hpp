#pragma once

#include <ergon/formulas/calls/flat_profile.hpp>

#include <optional>

namespace ergon {

/// Which lines a report of a profile has, and in what order.
struct ListingSettings {
  enum class View { flat, tree, callers };

  View view = View::flat;
  std::string function;           ///< Whose callers: its name, or a part that no other name has.
  std::optional<FlatOrder> order; ///< By default self for a flat profile, and otherwise total.

  /// Parts of names, in any letter case. A tree keeps the paths through a function that is wanted,
  /// and loses all beneath one that is not.
  std::vector<std::string> wanted;
  std::vector<std::string> unwanted;

  std::size_t top = 0;      ///< The most functions, callers, or callees of a node. 0 is no limit.
  std::uint32_t depth = 0;  ///< The most levels of a tree. 0 is no limit.
  double least_percent = 0; ///< Of a line's total weight.
};

/// The lines of a report.
struct Listing {
  enum class Role { function, path, caller, callee };

  struct Line {
    Role role = Role::function;
    FlatRow row;
    FlatRow other;          ///< The same in the tree that it is compared with.
    std::uint32_t node = 0; ///< Of a path.
  };

  ListingSettings::View view = ListingSettings::View::flat;
  std::vector<Line> lines;

  /// How many lines each limit has cut off, without those that would lie beneath them.
  std::size_t past_top = 0;
  std::size_t too_deep = 0;
  std::size_t too_small = 0;
};

/// `other`, if there is one, is aligned with `tree`, and the greatest changes come first. Throws a
/// UsageError if the function whose callers are wanted cannot be told.
[[nodiscard]] Listing list_profile(const CallTree& tree, const CallTree* other,
                                   const ListingSettings& settings);

} // namespace ergon
