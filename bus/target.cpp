#include <ergon/bus/target.hpp>

#include <algorithm>
#include <array>

namespace ergon {

namespace {

constexpr std::array<std::string_view, 12> kind_names{"machine", "targets",   "other", "idle",
                                                      "app",     "app",       "pid",   "command",
                                                      "cgroup",  "container", "unit",  "aggregate"};

} // namespace

std::string_view to_string(Kind kind) {
  return kind_names.at(static_cast<std::size_t>(kind));
}

std::optional<Kind> parse_kind(std::string_view name) {
  const auto* found = std::ranges::find(kind_names, name);
  if (found == kind_names.end())
    return std::nullopt;
  return static_cast<Kind>(found - kind_names.begin());
}

} // namespace ergon
