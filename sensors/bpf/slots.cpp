#include <ergon/sensors/bpf/slots.hpp>

#include <atomic>

namespace ergon {

Slots::Slots(Programs& programs, const CountingSetup& setup, const CounterPlan& plan)
    : programs_{programs}, setup_{setup}, plan_{plan}, layout_{setup.layout()},
      from_usage_{{0, 1U << usage::cpu_ns}} {
  for (std::size_t event = 0; event < setup.events.size(); ++event)
    if (setup.events[event].usage.any())
      from_usage_.emplace_back(event + 1, setup.events[event].usage);
  for (const Programs::Number fixed : {SLOT_OTHER, SLOT_IDLE})
    add(std::make_shared<const Programs::Number>(fixed), {}, true);
}

Lease Slots::lease(Programs::Number number) {
  return {new Programs::Number{number}, [&programs = programs_](const Programs::Number* held) {
            programs.give_back(*held);
            delete held;
          }};
}

std::shared_ptr<Slot> Slots::add(Lease number, Accounts rows, bool shared) {
  std::vector<std::int64_t> seen(programs_.lanes() * programs_.columns());
  return slots_.emplace_back(std::make_shared<Slot>(
      Slot{std::move(number), std::move(rows), shared, false, std::move(seen)}));
}

std::shared_ptr<Slot> Slots::add_image(Lease image, Accounts rows) {
  return add(std::move(image), std::move(rows), false);
}

std::shared_ptr<Slot> Slots::shared_for(const Accounts& rows) {
  if (const auto found = by_rows_.find(rows); found != by_rows_.end())
    return found->second.lock();
  const auto number = programs_.take_number();
  if (!number)
    return nullptr;
  auto slot = add(lease(*number), rows, true);
  slot->last_used = std::chrono::steady_clock::now();
  by_rows_[rows] = slot;
  return slot;
}

void Slots::collect(const Accounts& machine, Diagnostics& diagnostics) {
  constexpr std::chrono::seconds afterlife{1};
  const auto now = std::chrono::steady_clock::now();
  std::erase_if(slots_, [&](const std::shared_ptr<Slot>& slot) {
    const bool moved = collect_slot(*slot, machine, diagnostics);
    const bool collected_before = std::exchange(slot->collected, true);
    // A CPU may have looked an image up just before it was pointed elsewhere, so look once more.
    if (!slot->shared)
      return collected_before && !moved;
    if (moved || slot.use_count() > 1 || *slot->number < FIRST_FREE_SLOT)
      slot->last_used = now;
    return now - slot->last_used > afterlife && by_rows_.erase(slot->rows) > 0;
  });
}

bool Slots::collect_slot(Slot& slot, const Accounts& machine, Diagnostics& diagnostics) {
  const auto totals = programs_.counts(*slot.number);
  bool moved = false;
  for (std::size_t lane = 0; lane < programs_.lanes(); ++lane) {
    const int core = setup_.per_core ? static_cast<int>(lane) : -1;
    // A total dips when an advance or a handover is taken back. We wait until it has caught up.
    const auto take = [&, first = lane * programs_.columns()](std::size_t column) {
      const auto total = std::atomic_ref{totals[first + column]}.load(std::memory_order_relaxed);
      const auto gained = std::max<std::int64_t>(total - slot.seen[first + column], 0);
      slot.seen[first + column] += gained;
      moved = moved || gained > 0;
      return static_cast<double>(gained);
    };
    const auto share_out = [&](std::size_t measure, Figure count) {
      if (count.value == 0)
        return;
      credit_count(slot.rows, layout_, measure, core, count);
      credit_count(machine, layout_, measure, core, count);
    };
    usage::Amounts used{};
    std::size_t column = 0;
    for (; column < programs_.usage_columns(); ++column)
      used[column] = take(column);
    if (*slot.number == SLOT_IDLE)
      used[usage::cpu_ns] = 0;
    for (const auto& [measure, fields] : from_usage_)
      share_out(measure, {usage::sum(used, fields)});
    for (const auto event : programs_.counted()) {
      const double value = take(column++);
      const double enabled_ns = take(column++);
      const auto count = scale_count(value, enabled_ns, take(column++));
      if (!slot.rows.empty() || !machine.empty())
        note_multiplexing(count, diagnostics);
      share_out(event + 1, {count.value, count.marks | plan_.marks(event)});
    }
  }
  return moved;
}

} // namespace ergon
