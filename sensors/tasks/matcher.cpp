#include <ergon/sensors/tasks/matcher.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/bus/text.hpp>

#include <algorithm>
#include <fmt/format.h>
#include <sys/prctl.h>

namespace ergon {

namespace {

bool adopts_orphans() {
  int reaper = 0;
  return ::prctl(PR_GET_CHILD_SUBREAPER, &reaper) == 0 && reaper != 0;
}

/// A container goes by its name, its pod's name, or the start of its id.
bool is_called(const Row& container, std::string_view typed) {
  constexpr std::size_t shortest_id = 4;
  return container.name == typed || std::ranges::any_of(container.labels, [&](const auto& label) {
           return (label.first == "pod" && label.second == typed) ||
                  (label.first == "id" && typed.size() >= shortest_id &&
                   label.second.starts_with(typed));
         });
}

/// Whether a command line is Ergon's own, or that of the sudo or shell that started it.
bool passes_pattern_on(const std::string& line, const std::string& pattern) {
  const auto option = line.find("--match");
  return option != std::string::npos && line.find(pattern, option) != std::string::npos;
}

} // namespace

void Matcher::add(const Target& target, const AccountPtr& account) {
  if (target.name.empty())
    throw UsageError{
        fmt::format("a target of the kind {} has an empty name", to_string(target.kind))};
  switch (target.kind) {
  case Kind::app: {
    const bool is_path = target.name.starts_with('/') || target.name.starts_with("./");
    names_.emplace(is_path ? target.name.substr(target.name.rfind('/') + 1) : target.name, account);
    break;
  }
  case Kind::match: patterns_.emplace_back(Pattern{target.name}, account); break;
  case Kind::command: command_ = account; [[fallthrough]];
  case Kind::pid: pids_.emplace(target.pid, Numbered{account}); break;
  case Kind::cgroup:
  case Kind::unit:
    cgroups_.emplace_back(workloads_.hierarchies().pattern_for(target.name), account);
    break;
  case Kind::container: containers_.emplace_back(target.name, account); break;
  default: throw UsageError{fmt::format("'{}' is no kind of target", to_string(target.kind))};
  }
}

Accounts Matcher::by_process(const Process& process, int parent_pid) {
  Accounts matched;
  if (!names_.empty())
    for (const auto name : names_of(*process.identity))
      for (auto [entry, end] = names_.equal_range(name); entry != end; ++entry)
        add_to(matched, entry->second);
  if (!patterns_.empty()) {
    const auto line = command_line_of(*process.identity);
    for (const auto& [pattern, account] : patterns_)
      if (pattern.matches(line) && !passes_pattern_on(line, pattern.text()))
        add_to(matched, account);
  }
  for (auto [entry, end] = pids_.equal_range(process.pid); entry != end; ++entry) {
    auto& [account, serial] = entry->second;
    if (!sealed_)
      serial = process.serial;
    if (serial == process.serial)
      add_to(matched, account);
  }
  // A caller that has made itself a subreaper gets the command's orphans as its own children.
  if (!sealed_)
    newest_serial_ = std::max(newest_serial_, process.serial);
  else if (command_ && process.serial > newest_serial_ && parent_pid == ::getpid() &&
           adopts_orphans())
    add_to(matched, command_);
  return matched;
}

Accounts Matcher::by_place(const Identity& identity, Diagnostics& diagnostics) {
  Accounts matched;
  for (const auto& [pattern, account] : cgroups_)
    for (const auto& place : identity.cgroups)
      if (pattern.matches(place))
        add_to(matched, account);
  if (containers_.empty())
    return matched;
  if (const auto container = workloads_.container_of(identity, diagnostics))
    for (const auto& [typed, account] : containers_)
      if (is_called(*container, typed))
        add_to(matched, account);
  return matched;
}

void Matcher::seal() {
  sealed_ = true;
}

IdentityParts Matcher::parts() const {
  return {!names_.empty() || !patterns_.empty(), !cgroups_.empty() || !containers_.empty()};
}

} // namespace ergon
