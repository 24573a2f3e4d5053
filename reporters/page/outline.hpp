#pragma once

#include <ergon/formulas/calls/call_tree.hpp>
#include <ergon/formulas/calls/path_index.hpp>

#include <map>

namespace ergon::page {

/// The paths and functions of a call tree that a page has room for: those with the greatest share
/// of any cost. All other paths under one caller become one, so no total and no self cost changes.
class Outline {
public:
  static constexpr std::string_view rest_name = "[smaller calls]";
  static constexpr auto absent = std::numeric_limits<std::uint32_t>::max();

  /// It refers to the tree. Besides `most_paths`, each of those may get a callee for the rest.
  Outline(const CallTree& tree, std::size_t most_paths, std::size_t most_listed);

  /// Each path comes after its caller, and the first is the root. Its `symbol` is a position in
  /// `functions`.
  [[nodiscard]] const std::vector<Stack>& paths() const { return paths_; }

  /// The first `listed` are those of the flat profile.
  [[nodiscard]] const std::vector<const Symbol*>& functions() const { return functions_; }
  [[nodiscard]] std::size_t listed() const { return listed_; }

  [[nodiscard]] std::size_t paths_left_out() const { return paths_left_out_; }
  [[nodiscard]] std::size_t functions_left_out() const { return functions_left_out_; }

  struct Places {
    std::vector<std::uint32_t> paths;     ///< By node.
    std::vector<std::uint32_t> functions; ///< By function. Some are `absent`.
  };

  /// Finds where the parts go of that tree, or of the tree of a part of its time.
  [[nodiscard]] Places places_of(const CallTree& tree) const;

private:
  std::uint32_t add_function(const Symbol& function);
  std::uint32_t add_path(std::uint32_t caller, const Symbol& function);

  std::vector<Stack> paths_{1};
  std::vector<std::uint32_t> rests_{0}; ///< By path: its callee for the rest, or itself.
  PathIndex index_;
  std::vector<const Symbol*> functions_;
  std::map<std::pair<std::string_view, std::string_view>, std::uint32_t> by_name_;
  std::size_t listed_ = 0;
  std::size_t paths_left_out_ = 0;
  std::size_t functions_left_out_ = 0;
};

} // namespace ergon::page
