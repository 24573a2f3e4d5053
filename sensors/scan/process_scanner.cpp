#include <ergon/sensors/scan/process_scanner.hpp>

#include <algorithm>

namespace ergon {

namespace {

using namespace std::chrono_literals;

/// How long a process that counts nowhere can become a target unnoticed.
constexpr auto check_period = 500ms;

/// A process that counts somewhere is checked by the CPU time that it uses, which bounds both the
/// error and the cost, and only rarely by the clock.
constexpr double most_unchecked_cpu_ns = 2e6;
constexpr auto member_check_period = 10 * check_period;

/// Most processes exec and settle into a cgroup within this time of their fork.
constexpr auto youth = 250ms;

} // namespace

ProcessScanner::ProcessScanner(const std::filesystem::path& procfs, Roster& roster,
                               bool needs_status, bool needs_io)
    : procfs_{procfs}, roster_{roster}, needs_status_{needs_status || needs_io},
      needs_io_{needs_io} {}

void ProcessScanner::scan(Depth depth, Diagnostics& diagnostics) {
  now_ = std::chrono::steady_clock::now();
  // A pid is given out a moment before its process shows in /proc, so each fork earns two listings.
  const auto last_pid = procfs_.last_pid();
  if (!last_pid || last_pid != last_pid_ || depth != Depth::due)
    listings_due_ = 2;
  last_pid_ = last_pid;
  for (const auto& process : ordered_)
    visit(*process, depth, diagnostics);
  newcomers_ = 0;
  if (listings_due_ > 0) {
    --listings_due_;
    find_newcomers(diagnostics);
  }
  reread_bereaved();
  if (std::exchange(reaping_seen_, false))
    check_for_reaped();
  if (std::exchange(changed_, false))
    choose_watched();
  surveyed_ = true;
}

void ProcessScanner::visit(Scanned& process, Depth depth, Diagnostics& diagnostics) {
  process.moved = process.fresh_status = process.newborn = false;
  const bool forced = depth == Depth::all || !procfs_.live();
  const bool due = forced || depth == Depth::last || now_ >= process.next_check;
  if (!process.watched && !due)
    return;
  const auto cpu_ns = procfs_.cpu_ns(process.pid);
  if (!cpu_ns)
    return mark_gone(process);
  process.moved = *cpu_ns != process.status.own[usage::cpu_ns];
  // Another process can move a sleeping one between cgroups, but it will run before that matters.
  const double unchecked_ns = *cpu_ns - process.cpu_ns_at_check;
  const bool check = forced || (due && unchecked_ns != 0) || unchecked_ns > most_unchecked_cpu_ns;
  const bool may_have_forked = !last_pid_ || process.last_pid_at_status != last_pid_;
  if (check || process.status_due || (process.moved && (may_have_forked || needs_status_))) {
    const auto comm = process.status.comm;
    if (!read_status(process, *cpu_ns))
      return mark_gone(process);
    if (process.status.comm != comm ||
        (check && (due || roster_.parts().cgroups || roster_.has_patterns())))
      identify(process, depth == Depth::all, diagnostics);
  }
  process.status.own[usage::cpu_ns] = *cpu_ns;
  process.read_at = now_;
  if (check)
    process.cpu_ns_at_check = *cpu_ns;
  if (due && now_ - process.born > youth && (check || !process.watched))
    process.next_check = now_ + (process.rows.empty() ? check_period : member_check_period);
}

bool ProcessScanner::read_status(Scanned& process, double cpu_ns) {
  auto status = procfs_.status(process.pid, process.status_file);
  if (!status || status->start_ticks != process.status.start_ticks)
    return false;
  status->own[usage::cpu_ns] = cpu_ns;
  process.io_known = needs_io_ && procfs_.read_io(process.pid, status->reaped);
  for (const auto field : {usage::read_bytes, usage::write_bytes})
    if (!process.io_known)
      status->reaped[field] = process.status.reaped[field];
  reaping_seen_ = reaping_seen_ || status->reaped != process.status.reaped;
  if (status->parent != process.status.parent) {
    process.parent = elder(status->parent, process);
    changed_ = true;
  }
  process.status = std::move(*status);
  process.last_pid_at_status = last_pid_;
  process.status_due = false;
  process.fresh_status = true;
  return true;
}

void ProcessScanner::identify(Scanned& process, bool always_classify, Diagnostics& diagnostics) {
  // A zombie has lost its arguments and its cgroups, but is still what it was.
  if (!process.identity || process.status.state != 'Z' || process.status.threads > 1) {
    auto identity = procfs_.identity(process.pid, process.status.comm, roster_.parts());
    const bool dying = process.identity && identity.comm == process.identity->comm &&
                       identity.arguments.empty() && !process.identity->arguments.empty() &&
                       roster_.parts().names;
    if (!process.identity || (identity != *process.identity && !dying)) {
      process.identity = std::make_shared<const Identity>(std::move(identity));
      always_classify = true;
    }
  }
  if (!always_classify)
    return;
  // An orphan's parent is whoever adopted it, but its process group and session stay.
  const bool orphan =
      process.parent == nullptr || process.parent->status.session != process.status.session;
  for (const int leader : {process.status.group, process.status.session})
    if (const auto* ancestor = orphan ? elder(leader, process) : nullptr)
      process.lineage = united(process.lineage, ancestor->lineage);
  roster_.classify(process, process.parent, diagnostics);
  process.covered = false;
  changed_ = true;
}

Scanned* ProcessScanner::elder(int pid, const Scanned& than) const {
  auto found = by_pid_.find(pid);
  return found != by_pid_.end() && found->second->serial < than.serial ? found->second : nullptr;
}

void ProcessScanner::find_newcomers(Diagnostics& diagnostics) {
  std::vector<std::pair<int, ProcessStatus>> found;
  const auto pids = procfs_.pids();
  for (const int pid : pids) {
    const auto known = by_pid_.find(pid);
    if (known != by_pid_.end() && !known->second->gone)
      continue;
    if (auto status = procfs_.status(pid))
      found.emplace_back(pid, std::move(*status));
  }
  for (const auto& process : ordered_)
    if (!process->gone && !std::ranges::binary_search(pids, process->pid) &&
        !procfs_.cpu_ns(process->pid))
      mark_gone(*process);
  std::ranges::stable_sort(found, {}, [](const auto& entry) { return entry.second.start_ticks; });
  for (auto& [pid, status] : found)
    admit(pid, std::move(status), diagnostics);
}

void ProcessScanner::admit(int pid, ProcessStatus status, Diagnostics& diagnostics) {
  const auto cpu_ns = procfs_.cpu_ns(pid);
  if (!cpu_ns)
    return;
  auto& process = *ordered_.emplace_back(std::make_unique<Scanned>());
  process.pid = pid;
  process.serial = ++last_serial_;
  process.status = std::move(status);
  process.status.own[usage::cpu_ns] = *cpu_ns;
  process.io_known = needs_io_ && procfs_.read_io(pid, process.status.reaped);
  process.parent = elder(process.status.parent, process);
  process.last_pid_at_status = last_pid_;
  process.moved = process.fresh_status = process.newborn = true;
  process.read_at = now_;
  // Checks are spread over their period, so that no tick pays for all of them.
  process.born = surveyed_ ? now_ : Scanned::Time{};
  process.next_check = surveyed_ ? now_ : now_ + check_period * (pid % 16) / 16;
  by_pid_[pid] = &process;
  ++newcomers_;
  identify(process, true, diagnostics);
}

// A child that was read and then reaped before its parent's status was would count twice.
void ProcessScanner::check_for_reaped() {
  for (const auto& process : ordered_)
    if (!process->gone && process->parent != nullptr && process->parent->fresh_status &&
        process->parent->status.reaped != process->parent->credited_reaped &&
        !procfs_.cpu_ns(process->pid))
      mark_gone(*process);
}

void ProcessScanner::mark_gone(Scanned& process) {
  process.gone = true;
  // Its pid may belong to a newcomer by now.
  listings_due_ = std::max(listings_due_, 1);
}

// Parents are visited first, perhaps before they reaped the children that were then found gone.
void ProcessScanner::reread_bereaved() {
  std::vector<Scanned*> parents;
  for (const auto& process : ordered_)
    if (process->gone && process->watched && process->parent != nullptr && !process->parent->gone)
      parents.push_back(process->parent);
  std::ranges::sort(parents);
  parents.erase(std::unique(parents.begin(), parents.end()), parents.end());
  for (auto* parent : parents)
    if (!read_status(*parent, parent->status.own[usage::cpu_ns]))
      mark_gone(*parent);
}

void ProcessScanner::choose_watched() {
  for (const auto& process : ordered_) {
    const bool member = !process->rows.empty();
    process->watched = member || (process->parent != nullptr && !process->parent->heirs.empty());
    if (member && process->parent != nullptr && !process->parent->watched)
      process->parent->watched = process->parent->status_due = true;
  }
}

void ProcessScanner::forget_gone() {
  if (std::ranges::none_of(ordered_, &Scanned::gone))
    return;
  for (const auto& process : ordered_) {
    if (process->parent != nullptr && process->parent->gone) {
      process->parent = nullptr;
      process->status_due = true;
    }
    if (!process->gone)
      continue;
    Roster::release(*process);
    if (const auto entry = by_pid_.find(process->pid);
        entry != by_pid_.end() && entry->second == process.get())
      by_pid_.erase(entry);
  }
  std::erase_if(ordered_, [](const auto& process) { return process->gone; });
  newcomers_ = 0;
  changed_ = true;
}

} // namespace ergon
