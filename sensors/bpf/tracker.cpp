#include <ergon/sensors/bpf/tracker.hpp>

#include <ergon/bus/text.hpp>

#include <algorithm>
#include <cstring>
#include <unordered_set>

namespace ergon {

namespace {

std::string comm_of(const record& header) {
  return {header.comm, ::strnlen(header.comm, sizeof header.comm)};
}

void move_to_cgroup(Identity& identity, const record& header, std::string_view names) {
  std::string path;
  while (!names.empty())
    path.insert(0, "/" + std::string{take_until(names, '\0')});
  if (header.outside != 0)
    path.insert(0, "/..");
  std::erase_if(identity.cgroups,
                [&](const CgroupPlace& place) { return place.hierarchy == header.hierarchy; });
  identity.cgroups.push_back({header.hierarchy, path.empty() ? "/" : path});
}

/// Returns a process's identity after a record. A plain fork leaves it shared with the parent.
std::shared_ptr<const Identity> changed_identity(std::shared_ptr<const Identity> before,
                                                 const record& header, std::string_view text) {
  if (before && header.type == RECORD_FORK && header.hierarchy < 0)
    return before;
  auto identity = before ? *before : Identity{comm_of(header)};
  if (header.type == RECORD_EXEC || header.type == RECORD_RENAME)
    identity.comm = comm_of(header);
  if (header.type == RECORD_EXEC) {
    identity.executable.assign(text.data(), ::strnlen(text.data(), LONGEST_NAME));
    identity.arguments = text.substr(LONGEST_NAME);
  }
  if (header.hierarchy >= 0)
    move_to_cgroup(identity, header, text);
  return std::make_shared<const Identity>(std::move(identity));
}

} // namespace

Tracker::Tracker(Programs& programs, Slots& slots, Roster& roster, Procfs procfs)
    : programs_{programs}, slots_{slots}, roster_{roster}, procfs_{std::move(procfs)},
      tickets_(MOST_SLOTS) {}

void Tracker::update(Diagnostics& diagnostics) {
  drain(diagnostics);
  reread_arguments(diagnostics);
  if (const auto lost = programs_.records_lost(); lost != records_lost_) {
    diagnostics.count(Anomaly::process_events_lost, lost - std::exchange(records_lost_, lost));
    needs_repair_ = true;
  }
  if (needs_repair_ && std::chrono::steady_clock::now() >= next_repair_) {
    needs_repair_ = false;
    survey(diagnostics);
    next_repair_ = std::chrono::steady_clock::now() + std::chrono::seconds{1};
  }
}

void Tracker::drain(Diagnostics& diagnostics) {
  programs_.drain(
      [&](const record& header, std::string_view text) { apply(header, text, diagnostics); });
}

void Tracker::apply(const record& header, std::string_view text, Diagnostics& diagnostics) {
  if (header.type == RECORD_EXIT)
    return remove(header.tgid);
  auto& process = find_or_add(header);
  // A survey can be ahead of the ring. The record then tells of an image that is known or past.
  if (header.ticket > process.ticket || header.type != RECORD_FORK)
    process.identity = changed_identity(process.identity, header, text);
  const auto born = process.birth.lock();
  const auto gathered = take_image(process, header, diagnostics);
  // As in the kernel's own figures, a program's cost starts at the fork that was made to run it.
  if (header.type == RECORD_EXEC && born && !born->collected)
    born->rows = process.rows;
  if (header.type == RECORD_FORK || header.type == RECORD_EXEC)
    process.birth = header.type == RECORD_FORK ? gathered : nullptr;
  if (roster_.has_patterns())
    young_.emplace_back(header.tgid, 2);
}

std::shared_ptr<Slot> Tracker::take_image(Tracked& process, const record& header,
                                          Diagnostics& diagnostics) {
  // Each image is leased once, whether the ring or a survey tells of it first.
  Lease image;
  if (header.image != SLOT_NOWHERE &&
      std::exchange(tickets_[header.image], header.ticket) != header.ticket)
    image = slots_.lease(static_cast<Programs::Number>(header.image));
  if (image && header.ticket > process.ticket) {
    process.image = image;
    process.ticket = header.ticket;
  }
  classify(process, diagnostics);
  return image ? slots_.add_image(image, process.rows) : nullptr;
}

Tracker::Tracked& Tracker::find_or_add(const record& header) {
  // A pid is reused without an exit between only if that record was lost.
  if (const auto known = by_tgid_.find(header.tgid);
      known != by_tgid_.end() && known->second.start_ns != header.start_ns &&
      (header.type == RECORD_FORK || header.type == RECORD_SURVEYED))
    remove(header.tgid);
  const auto [entry, added] = by_tgid_.try_emplace(header.tgid);
  auto& process = entry->second;
  if (!added)
    return process;
  process.pid = static_cast<int>(header.pid);
  process.serial = ++last_serial_;
  process.parent_tgid = header.parent_tgid;
  process.start_ns = header.start_ns;
  if (const auto parent = by_tgid_.find(header.parent_tgid); parent != by_tgid_.end())
    process.identity = parent->second.identity;
  return process;
}

void Tracker::remove(std::uint32_t tgid) {
  if (const auto gone = by_tgid_.extract(tgid))
    Roster::release(gone.mapped());
}

void Tracker::classify(Tracked& process, Diagnostics& diagnostics) {
  const auto parent = by_tgid_.find(process.parent_tgid);
  const bool has_parent = parent != by_tgid_.end() && parent->second.serial < process.serial;
  roster_.classify(process, has_parent ? &parent->second : nullptr, diagnostics);
  process.slot = process.rows.empty() ? nullptr : slots_.shared_for(process.rows);
  if (!process.rows.empty() && (!process.slot || !process.image)) {
    diagnostics.count(Anomaly::process_events_lost, 1);
    needs_repair_ = true;
  }
  const Programs::Number outside = roster_.machine().empty() ? SLOT_NOWHERE : SLOT_OTHER;
  if (process.image)
    programs_.point(*process.image, process.slot ? *process.slot->number : outside);
  moved_ = true;
}

// The kernel sends the first 4 KiB of a command line, and nothing when a server rewrites its own.
void Tracker::reread_arguments(Diagnostics& diagnostics) {
  std::erase_if(young_, [&](auto& entry) {
    const auto found = by_tgid_.find(entry.first);
    if (found == by_tgid_.end())
      return true;
    auto& process = found->second;
    auto now = procfs_.identity(process.pid, process.identity->comm, {.names = true});
    if (!now.arguments.empty() && now.arguments != process.identity->arguments &&
        now.executable == process.identity->executable) {
      now.cgroups = process.identity->cgroups;
      process.identity = std::make_shared<const Identity>(std::move(now));
      classify(process, diagnostics);
    }
    return --entry.second == 0;
  });
}

void Tracker::survey(Diagnostics& diagnostics) {
  programs_.count_machine(!roster_.machine().empty());
  if (!by_tgid_.empty())
    drain(diagnostics);
  auto found = programs_.survey();
  std::ranges::sort(found, {}, [](const record& r) { return std::pair{r.start_ns, r.tgid}; });
  std::unordered_set<std::uint32_t> alive;
  for (const auto& header : found) {
    alive.insert(header.tgid);
    auto& process = find_or_add(header);
    process.identity = std::make_shared<const Identity>(
        procfs_.identity(process.pid, comm_of(header), roster_.parts()));
    take_image(process, header, diagnostics);
  }
  drain(diagnostics);
  std::vector<std::uint32_t> ended;
  for (const auto& [tgid, process] : by_tgid_)
    if (!alive.contains(tgid) && !procfs_.cpu_ns(process.pid))
      ended.push_back(tgid);
  for (const auto tgid : ended)
    remove(tgid);
}

std::vector<const Process*> Tracker::processes() const {
  std::vector<const Process*> all;
  all.reserve(by_tgid_.size());
  for (const auto& [tgid, process] : by_tgid_)
    all.push_back(&process);
  return all;
}

} // namespace ergon
