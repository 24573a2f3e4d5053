#include <ergon/sensors/scan/usage_ledger.hpp>

#include <ergon/sensors/scan/family.hpp>

#include <algorithm>
#include <ranges>

namespace ergon {

namespace {

void tell_families(const std::vector<std::shared_ptr<Family>>& families, double cpu_ns,
                   bool of_children) {
  for (const auto& family : families) {
    if (of_children && !family->follows_children)
      continue;
    family->stirred = true;
    family->credited_cpu_ns += cpu_ns;
  }
}

} // namespace

UsageLedger::UsageLedger(const CountingSetup& setup, bool (*from_usage)(const Event&))
    : measures_{{0, 1U << usage::cpu_ns}} {
  for (std::size_t event = 0; event < setup.events.size(); ++event)
    if (from_usage(setup.events[event]))
      measures_.emplace_back(event + 1, setup.events[event].usage);
}

bool UsageLedger::covers(std::size_t measure) const {
  return std::ranges::any_of(measures_, [&](const auto& entry) { return entry.first == measure; });
}

usage::Fields UsageLedger::fields() const {
  usage::Fields all;
  for (const auto& [measure, fields] : measures_)
    all |= fields;
  return all;
}

void UsageLedger::settle(std::span<const std::unique_ptr<Scanned>> processes,
                         Diagnostics& diagnostics) {
  for (const auto& entry : std::views::reverse(processes)) {
    auto& process = *entry;
    if (process.moved || process.fresh_status)
      credit_own(process);
    if (process.fresh_status && !process.gone)
      credit_reaped(process);
    if (process.gone)
      bequeath(process, diagnostics);
  }
}

void UsageLedger::credit_own(Scanned& process) {
  usage::Amounts amounts{};
  for (std::size_t field = 0; field < amounts.size(); ++field)
    amounts[field] = std::max(process.status.own[field] - process.credited_own[field], 0.0);
  process.credited_own = process.status.own;
  if (process.moved && !process.io_known)
    amounts[usage::read_bytes] = amounts[usage::write_bytes] = Figure{}.value;
  credit_amounts(process.rows, amounts, Mark::none);
  if (process.moved)
    tell_families(process.families, amounts[usage::cpu_ns], false);
}

void UsageLedger::bequeath(Scanned& process, Diagnostics& diagnostics) {
  const bool read_to_end = process.status.state == 'Z' && process.status.threads <= 1;
  auto* parent = process.parent;
  tell_families(process.families, 0, false);
  if (parent == nullptr) {
    if (!process.rows.empty() && process.families.empty() && !read_to_end)
      diagnostics.count(Anomaly::process_ends_missed, 1);
    return;
  }
  for (std::size_t field = 0; field < usage::field_count; ++field)
    parent->debt[field] +=
        process.credited_own[field] + process.credited_reaped[field] + process.debt[field];
  parent->debt_reads_left = 2;
  // Counters give a process's last stretch exactly, unless the parent's rows would take it too.
  const bool counted = !process.families.empty() && parent->heirs.empty();
  if (!process.rows.empty() && process.rows != parent->heirs && !read_to_end && !counted) {
    const std::chrono::duration<double, std::nano> unread =
        std::chrono::steady_clock::now() - process.read_at;
    static const auto cpus = static_cast<double>(::sysconf(_SC_NPROCESSORS_ONLN));
    parent->departures.push_back({process.rows, process.families, unread.count() * cpus});
  }
  std::ranges::move(process.departures, std::back_inserter(parent->departures));
}

void UsageLedger::credit_reaped(Scanned& process) {
  usage::Amounts rest{};
  const bool overdue = process.debt_reads_left == 0;
  for (std::size_t field = 0; field < rest.size(); ++field) {
    const double owed = process.debt[field];
    const double reaped = process.status.reaped[field] - process.credited_reaped[field];
    rest[field] = std::max(reaped - owed, 0.0);
    // A parent that ignores SIGCHLD never pays. Only what rounding explains stays owed.
    const double rounding = field == usage::cpu_ns ? 2 * clock_tick_ns() : 0;
    process.debt[field] = std::clamp(owed - reaped, 0.0, overdue ? rounding : owed);
  }
  process.credited_reaped = process.status.reaped;
  if (!overdue) {
    --process.debt_reads_left;
    process.status_due = true;
  }
  // The kernel does not tell a process's own I/O from its children's.
  usage::Amounts io{};
  for (const auto field : {usage::read_bytes, usage::write_bytes})
    std::swap(io[field], rest[field]);
  credit_amounts(process.rows, io, Mark::none);

  const auto departures = std::exchange(process.departures, {});
  const auto whole = rest;
  for (const auto& [rows, families, most_cpu_ns] : departures) {
    usage::Amounts share{};
    for (std::size_t field = 0; field < rest.size(); ++field)
      share[field] = whole[field] / static_cast<double>(departures.size());
    share[usage::cpu_ns] = std::min(share[usage::cpu_ns], most_cpu_ns);
    for (std::size_t field = 0; field < rest.size(); ++field)
      rest[field] -= share[field];
    credit_amounts(rows, share, Mark::estimated);
    tell_families(families, share[usage::cpu_ns], false);
  }
  credit_amounts(process.heirs, rest, Mark::none);
  if (rest[usage::cpu_ns] > 0)
    tell_families(process.families, rest[usage::cpu_ns], true);
}

void UsageLedger::credit_cpu_ns(const Accounts& rows, double cpu_ns) const {
  credit_amounts(rows, {cpu_ns}, Mark::none);
}

void UsageLedger::credit_amounts(const Accounts& rows, const usage::Amounts& amounts,
                                 Mark marks) const {
  if (rows.empty())
    return;
  for (const auto& [measure, fields] : measures_)
    if (const double amount = usage::sum(amounts, fields); amount != 0)
      credit(rows, measure, {amount, marks});
}

} // namespace ergon
