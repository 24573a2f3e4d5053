#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ergon {

/// What a target selects, and what a row of results stands for.
enum class Kind {
  machine,   ///< Everything. As a target, it asks for the machine, other and idle rows.
  targets,   ///< All of a monitor's targets, with each process counted once.
  other,     ///< The activity that belongs to no target.
  idle,      ///< What the machine draws when it does nothing.
  app,       ///< Every process with a command, executable or script name.
  match,     ///< Every process whose command line matches a POSIX extended regular expression.
  pid,       ///< One process.
  command,   ///< A process that the caller started, named by its command line.
  cgroup,    ///< A cgroup and those beneath it.
  container, ///< A container, by name or id.
  unit,      ///< A systemd unit.
  aggregate, ///< The reduction of one tick's targets.
};

/// Returns the name that the output gives a kind. A `match` is an "app" there.
[[nodiscard]] std::string_view to_string(Kind kind);
[[nodiscard]] std::optional<Kind> parse_kind(std::string_view name);

struct Target {
  Kind kind = Kind::machine;
  std::string name;
  int pid = 0; ///< For the kinds `pid` and `command`.

  [[nodiscard]] static Target all() { return {Kind::machine, "machine"}; }
  [[nodiscard]] static Target app(std::string name) { return {Kind::app, std::move(name)}; }
  [[nodiscard]] static Target match(std::string regex) { return {Kind::match, std::move(regex)}; }
  [[nodiscard]] static Target process(int pid) { return {Kind::pid, std::to_string(pid), pid}; }
  [[nodiscard]] static Target cgroup(std::string path) { return {Kind::cgroup, std::move(path)}; }
  [[nodiscard]] static Target container(std::string name_or_id) {
    return {Kind::container, std::move(name_or_id)};
  }

  auto operator<=>(const Target&) const = default;
};

/// How to split the targets, or the machine, into rows that do not overlap.
enum class Split { none, process, app, container, cgroup, workload };

/// What one monitor wants from its sensors.
struct Selection {
  std::vector<Target> targets;
  bool children = true; ///< Whether a target includes the descendants of its processes.
  Split by = Split::none;
  bool machine = false; ///< Whether anything needs the machine's row, which has a cost.
  bool threads = false; ///< Whether frames carry the scheduler's events.
};

} // namespace ergon
