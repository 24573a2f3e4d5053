#include <ergon/sensors/scan/task_counters.hpp>

#include <algorithm>
#include <cerrno>
#include <ranges>

namespace ergon {

namespace {

using namespace std::chrono_literals;

/// An orphan whose parent was never seen still counts in its family, so each is read now and then.
constexpr auto quiet_family_period = 5s;
constexpr auto empty_family_period = 500ms;

/// How many descriptors may stay open for such orphans, after all known processes have ended.
constexpr std::size_t most_lingering_descriptors = 256;

/// How far CPU clocks and counters can differ through the coarse steps of /proc.
constexpr double reconciling_slack_ns = 40e6;

bool missed_by(const Family& family, int pid) {
  return family.first_missed_pid && family.last_missed_pid && pid >= family.first_missed_pid &&
         pid <= family.last_missed_pid;
}

/// The rows that a process's families serve between them. Each corrects those before it.
Accounts served_rows(const Scanned& process, bool for_children) {
  std::map<AccountPtr, int> times;
  for (const auto& family : process.families) {
    if (for_children && !family->follows_children)
      continue;
    for (const auto& account : family->plus)
      ++times[account];
    for (const auto& account : family->minus)
      --times[account];
  }
  Accounts served;
  for (const auto& [account, count] : times)
    if (count > 0 && account->open)
      served.push_back(account);
  return served;
}

} // namespace

TaskCounters::TaskCounters(const CountingSetup& setup, ProcessScanner& scanner,
                           const UsageLedger& ledger)
    : setup_{setup}, layout_{setup.layout()}, scanner_{scanner}, ledger_{ledger},
      plan_{setup.events, counts, *setup.source}, cpu_times_{setup.roots.procfs} {}

bool TaskCounters::counts(const Event& event) {
  return !event.usage[usage::cpu_ns] && !event.usage[usage::read_bytes] &&
         !event.usage[usage::write_bytes];
}

bool TaskCounters::times_cores() const {
  return std::ranges::any_of(plan_.counters(), [](const CounterPlan::Counter& counter) {
    return counter.encoding.attributes.type == PERF_TYPE_SOFTWARE;
  });
}

void TaskCounters::inherit() {
  for (const auto& process : scanner_.newcomers()) {
    if (process->parent == nullptr)
      continue;
    for (const auto& family : process->parent->families)
      if (family->follows_children && !missed_by(*family, process->pid))
        process->families.push_back(family);
  }
  // An orphan that was placed by its process group has its leader's counters, or the command's.
  for (const auto& process : scanner_.newcomers()) {
    if (!process->families.empty() || process->lineage.empty() ||
        (process->parent != nullptr && !process->parent->lineage.empty()))
      continue;
    for (const auto& family : families_)
      if (family->follows_children && family->minus.empty() && !missed_by(*family, process->pid) &&
          (family->root == process->status.group || family->root == process->status.session ||
           (process->status.parent == ::getpid() && family->plus == process->heirs)))
        process->families.push_back(family);
  }
}

void TaskCounters::read(bool everything, Diagnostics& diagnostics) {
  const auto now = std::chrono::steady_clock::now();
  const auto times = cpu_times_.read();
  Taken taken;
  if (times) {
    taken.ns = times->taken_ns - std::exchange(taken_ns_, times->taken_ns);
    taken.share = taken.ns / std::max(1.0, times->busy_ns -
                                               std::exchange(busy_ns_, times->busy_ns) + taken.ns);
  }
  for (const auto& family : families_) {
    const bool empty = family.use_count() == 1;
    if (!everything && !family->stirred && now < family->next_read)
      continue;
    read_family(*family, empty, taken, diagnostics);
    family->next_read = now + (empty ? empty_family_period : quiet_family_period);
  }
}

void TaskCounters::read_family(Family& family, bool ended, Taken taken, Diagnostics& diagnostics) {
  const auto share_out = [&](std::size_t measure, int core, Figure count, bool whole_too) {
    for (const auto* rows : {&family.plus, &family.minus}) {
      const Figure signed_count{rows == &family.plus ? count.value : -count.value, count.marks};
      if (whole_too)
        credit_count(*rows, layout_, measure, core, signed_count);
      else if (core >= 0)
        credit(*rows, layout_.cell(measure, core), signed_count);
    }
  };
  const double ran_ns = family.counters->read(
      [&](std::size_t event, int core, Figure count) {
        note_multiplexing(count, diagnostics);
        share_out(event + 1, core, count, true);
      },
      [&](int core, double nanoseconds) { share_out(0, core, {nanoseconds}, false); });
  if (family.counters->error() == 0)
    reconcile(family, ran_ns, ended, taken);
  else if (family.stirred)
    mark_uncounted(family.plus);
  family.stirred = family.counters->error() == 0 && ran_ns > 0 && family.credited_cpu_ns == 0;
  family.credited_cpu_ns = 0;
}

// CPU time comes from the kernel's CPU clocks, which leave out stolen time. The counters' own times
// then show what /proc missed, and whether the counters have stopped, as they do at a setuid exec.
void TaskCounters::reconcile(Family& family, double ran_ns, bool ended, Taken taken) {
  if (ran_ns < family.credited_cpu_ns / 2 - reconciling_slack_ns)
    mark_uncounted(family.plus);
  const double before_ns = family.unexplained_ns;
  const double balance_ns = before_ns + ran_ns - family.credited_cpu_ns;
  if (family.counters->behind()) {
    family.unexplained_ns = balance_ns;
    return;
  }
  // While it runs, all that was taken from the machine may explain a surplus. Its last stretch has
  // no other witness, and bears only its share.
  const double excuse_ns = ended ? ran_ns * taken.share : std::min(ran_ns, taken.ns);
  // A deficit is time that the counters never saw, and must not be taken off a later stretch.
  family.unexplained_ns = std::max(balance_ns - excuse_ns, 0.0);
  // A child's last stretch can reach /proc one read late, so only a lasting surplus is real.
  const double lasting_ns = std::min(before_ns, family.unexplained_ns) - reconciling_slack_ns;
  const double found_ns = ended ? family.unexplained_ns : lasting_ns;
  if (found_ns <= 0 || !family.minus.empty() || !family.sole)
    return;
  ledger_.credit_cpu_ns(family.plus, found_ns);
  family.unexplained_ns -= found_ns;
}

void TaskCounters::mark_uncounted(const Accounts& rows) const {
  for (std::size_t event = 0; event < plan_.events(); ++event)
    for (int core = -1; core < layout_.cores && plan_.counts(event); ++core)
      credit(rows, layout_.cell(event + 1, core), {});
  for (int core = 0; core < layout_.cores; ++core)
    credit(rows, layout_.cell(0, core), {});
}

void TaskCounters::cover(bool baseline, Diagnostics& diagnostics) {
  if (plan_.counters().empty())
    return;
  for (const auto& process : scanner_.processes()) {
    if (process->fresh_status && !process->families.empty())
      close_ended_threads(*process, diagnostics);
    if (std::exchange(process->covered, true))
      continue;
    cover_rows(*process, true, baseline, diagnostics);
    cover_rows(*process, false, baseline, diagnostics);
  }
  close_unused();
}

void TaskCounters::cover_rows(Scanned& process, bool for_children, bool baseline,
                              Diagnostics& diagnostics) {
  const auto& wanted = for_children ? process.heirs : process.rows;
  const auto served = served_rows(process, for_children);
  if (wanted == served)
    return;
  const auto family = std::make_shared<Family>();
  family->root = process.pid;
  family->follows_children = for_children;
  family->plus = without(wanted, served);
  family->minus = without(served, wanted);
  family->sole = process.families.empty();
  if (const auto listed = scanner_.last_pid())
    family->first_missed_pid = *listed + 1;
  using Inheritance = CounterSet::Inheritance;
  const CounterSet::Placement placement{scanner_.procfs().threads(process.pid),
                                        setup_.per_core ? setup_.topology.cpus : std::vector<Cpu>{},
                                        for_children ? Inheritance::all : Inheritance::threads};
  family->last_missed_pid = scanner_.procfs().last_pid();
  const int error = family->counters.emplace(plan_, *setup_.source, placement).error();
  // The first counter on a machine takes tens of milliseconds to open, and the process runs on.
  if (const auto cpu_ns = scanner_.procfs().cpu_ns(process.pid))
    family->unexplained_ns = std::max(*cpu_ns - process.credited_own[usage::cpu_ns], 0.0);
  if (error != 0) {
    diagnostics.count(Anomaly::counter_opens_failed, 1);
    diagnostics.notice("some processes' counters are unknown: " + explain_open_failure(error));
  }
  // Reads are spread over their period, so that no tick pays for all of them.
  family->next_read =
      process.read_at + std::chrono::milliseconds{quiet_family_period} * (process.pid % 50) / 50;
  if (!baseline)
    make_up_for_late_start(process, *family);
  process.families.push_back(family);
  families_.push_back(family);
}

// /proc has the page faults of a process that was born since the last scan. The rest are unknown.
void TaskCounters::make_up_for_late_start(const Scanned& process, const Family& family) const {
  if (!process.newborn)
    return mark_uncounted(family.plus);
  for (std::size_t event = 0; event < plan_.events(); ++event) {
    const auto fields = setup_.events[event].usage;
    double count = usage::sum(process.status.own, fields);
    count += family.follows_children ? usage::sum(process.status.reaped, fields) : 0;
    if (!plan_.counts(event))
      continue;
    const bool in_proc = fields[usage::minor_faults] || fields[usage::major_faults];
    credit(family.plus, layout_.cell(event + 1), in_proc ? Figure{count} : Figure{});
    credit(family.minus, layout_.cell(event + 1), in_proc ? Figure{-count} : Figure{0});
    for (int core = 0; core < layout_.cores; ++core)
      credit(family.plus, layout_.cell(event + 1, core), {});
  }
}

// An ended thread's counters go on counting the tasks that it started, until those end too.
void TaskCounters::close_ended_threads(Scanned& process, Diagnostics& diagnostics) {
  for (const auto& family : process.families) {
    if (family->root != process.pid || family.use_count() > 2)
      continue;
    const auto counted = family->counters->tasks();
    if (std::ssize(counted) <= process.status.threads)
      continue;
    const auto alive = scanner_.procfs().threads(process.pid);
    if (alive.empty() || !std::ranges::includes(counted, alive))
      continue;
    read_family(*family, false, {}, diagnostics);
    for (const int task : counted)
      if (!std::ranges::binary_search(alive, task))
        family->counters->close(task);
  }
}

void TaskCounters::close_unused() {
  std::size_t lingering = 0;
  for (auto& entry : std::views::reverse(families_)) {
    auto& family = *entry;
    if (entry.use_count() == 1)
      lingering += std::max<std::size_t>(family.counters->descriptors(), 1);
    if (entry.use_count() == 1 &&
        (!family.follows_children || lingering > most_lingering_descriptors))
      entry.reset();
  }
  std::erase(families_, nullptr);
}

void TaskCounters::forget_closed_rows() {
  const auto useless = [](const std::shared_ptr<Family>& family) {
    drop_closed(family->plus);
    drop_closed(family->minus);
    return family->plus.empty() && family->minus.empty();
  };
  for (const auto& process : scanner_.processes())
    std::erase_if(process->families, useless);
  std::erase_if(families_, useless);
}

} // namespace ergon
