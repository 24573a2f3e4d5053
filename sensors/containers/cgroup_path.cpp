#include <ergon/sensors/containers/cgroup_path.hpp>

#include <ergon/bus/text.hpp>

namespace ergon {

namespace {

constexpr std::size_t container_id_digits = 64;

std::string_view without_suffix(std::string_view text, std::string_view suffix) {
  return text.ends_with(suffix) ? text.substr(0, text.size() - suffix.size()) : text;
}

/// Returns the last non-empty result of `pick` on the folders of a path.
std::optional<std::string> innermost(std::string_view path,
                                     std::string_view (*pick)(std::string_view)) {
  std::string_view found;
  for (path = without_suffix(path, " (deleted)"); !path.empty();)
    if (const auto picked = pick(take_until(path, '/')); !picked.empty())
      found = picked;
  return found.empty() ? std::nullopt : std::optional{std::string{found}};
}

/// Runtimes name the folder ID, RUNTIME-ID, RUNTIME-ID.scope or SLICE:RUNTIME:ID.
std::string_view container_id_in(std::string_view folder) {
  folder = without_suffix(folder, ".scope");
  const auto id = folder.substr(folder.find_last_of("-:") + 1);
  const bool monitor = folder.find("conmon-") != std::string_view::npos;
  return is_container_id(id) && !monitor ? id : std::string_view{};
}

std::string_view unit_in(std::string_view folder) {
  // systemd puts an underscore before a name that could clash with one of the kernel's files.
  if (folder.starts_with('_'))
    folder.remove_prefix(1);
  for (const std::string_view type : {".service", ".scope", ".socket", ".mount", ".swap"})
    if (folder.size() > type.size() && folder.ends_with(type))
      return folder;
  return {};
}

} // namespace

bool is_container_id(std::string_view text) {
  return text.size() == container_id_digits &&
         text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

std::optional<std::string> container_id_of(std::string_view path) {
  return innermost(path, container_id_in);
}

std::optional<std::string> unit_of(std::string_view path) {
  return innermost(path, unit_in);
}

} // namespace ergon
