#include <ergon/sensors/sched/sched_source.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/sensors/sched/kernel_symbols.hpp>
#include <ergon/sensors/sched/sched_protocol.h>
#include <ergon/sensors/sched/shared_memory.hpp>
#include <ergon/sensors/sched/state_letter.hpp>

#include <algorithm>
#include <atomic>
#include <bit>
#include <bpf/libbpf.h>
#include <cstring>
#include <fstream>
#include <unordered_map>

namespace ergon {

namespace {

/// A CPU's ring takes 3 MB, or less where that would make over 48 MB in all.
std::uint32_t records_for_each(std::uint32_t cpus) {
  return std::clamp(std::bit_floor((2U << 20) / cpus), 1U << 14, 1U << 17);
}

template <class Element>
SharedMemory<Element> share_map(const bpf_map* map) {
  auto memory =
      share_memory<Element>(bpf_map__fd(map), sizeof(Element) * bpf_map__max_entries(map));
  if (const int cause = errno; !memory)
    throw Error{with_errno("cannot map the buffers of scheduler events", cause)};
  return memory;
}

KernelSymbols read_kernel_symbols() {
  std::ifstream kallsyms{"/proc/kallsyms"};
  return KernelSymbols{kallsyms};
}

class BpfSchedSource : public SchedSource {
public:
  BpfSchedSource(bpf_object* programs, bool whole_machine, FunctionNames& functions,
                 Diagnostics& diagnostics)
      : functions_{functions}, symbols_{read_kernel_symbols()} {
    const auto* cpus = bpf_object__find_map_by_name(programs, "sched_cpus");
    cpus_ = share_map<sched_cpu>(cpus);
    records_ = share_map<sched_record>(bpf_object__find_map_by_name(programs, "sched_records"));
    descriptor_ = bpf_object__find_map_fd_by_name(programs, "sched_notes");
    ring_.reset(ring_buffer__new(descriptor_, keep_note, this, nullptr));
    if (const int cause = errno; !ring_)
      throw Error{with_errno("cannot map the ring of new threads", cause)};
    cpu_count_ = bpf_map__max_entries(cpus);
    capacity_ = records_for_each(cpu_count_);
    for (auto& cpu : std::span{cpus_.get(), cpu_count_}) {
      cpu.follow_all = whole_machine ? 1 : 0;
      cpu.scheduler_start = symbols_.scheduler_start();
      cpu.scheduler_end = symbols_.scheduler_end();
      std::atomic_ref{cpu.capacity}.store(capacity_);
    }
    if (symbols_.scheduler_end() == 0)
      diagnostics.notice(
          "/proc/kallsyms hides the kernel's addresses, so the functions that threads "
          "wait in are unknown; run with sudo, with kernel.kptr_restrict below 2");
  }

  bool switches_only() const override { return false; }
  int descriptor() const override { return descriptor_; }

  void drain(std::int64_t until_ns, SchedHarvest& harvest, Diagnostics& diagnostics) override {
    const auto until = static_cast<std::uint64_t>(until_ns);
    drain_notes(until, harvest);
    std::uint64_t lost = 0;
    std::uint64_t skipped = 0;
    for (std::uint32_t id = 0; id < cpu_count_; ++id) {
      drain_cpu(id, until, harvest);
      lost += std::atomic_ref{cpus_.get()[id].lost}.load();
      skipped += std::atomic_ref{cpus_.get()[id].functions_skipped}.load();
    }
    drained_until_ = until;
    harvest.lost += lost - std::exchange(lost_, lost);
    diagnostics.count(Anomaly::thread_state_gaps, std::exchange(unseen_, 0));
    diagnostics.count(Anomaly::wait_functions_skipped, skipped - std::exchange(skipped_, skipped));
  }

private:
  static int keep_note(void* self, void* data, std::size_t size) noexcept {
    if (size == sizeof(sched_note))
      static_cast<BpfSchedSource*>(self)->notes_.push_back(*static_cast<sched_note*>(data));
    return 0;
  }

  void drain_notes(std::uint64_t until, SchedHarvest& harvest) {
    ring_buffer__consume(ring_.get());
    std::ranges::stable_sort(notes_, {}, &sched_note::ts);
    const auto later = std::ranges::upper_bound(notes_, until, {}, &sched_note::ts);
    for (const auto& note : std::span{notes_.begin(), later}) {
      const auto ts = static_cast<std::int64_t>(note.ts);
      const auto tid = static_cast<int>(note.tid);
      const auto other = static_cast<int>(note.other);
      if (note.type == NOTE_CREATED)
        harvest.events.push_back(SchedEvent::created(ts, tid, other));
      if (note.type == NOTE_EXEC && other != tid && other != 0)
        harvest.events.push_back(SchedEvent::ended(ts, other));
      if (note.type == NOTE_EXEC)
        harvest.events.push_back(SchedEvent::found(ts, tid, ThreadState::running, -1));
      harvest.notes.push_back({tid,
                               static_cast<int>(note.pid),
                               note.type == NOTE_CREATED ? other : 0,
                               {note.comm, ::strnlen(note.comm, sizeof note.comm)},
                               note.type == NOTE_EXIT});
    }
    notes_.erase(notes_.begin(), later);
    harvest.end_run();
  }

  void drain_cpu(std::uint32_t id, std::uint64_t until, SchedHarvest& harvest) {
    auto& cpu = cpus_.get()[id];
    const auto* ring = records_.get() + std::size_t{id} * capacity_;
    const auto head = std::atomic_ref{cpu.head}.load();
    auto tail = cpu.tail;
    if (tail == head)
      return;
    for (; tail != head && ring[tail & (capacity_ - 1)].ts <= until; ++tail) {
      const auto& record = ring[tail & (capacity_ - 1)];
      if (record.state == '?')
        add_unseen_switch(record, static_cast<int>(id), harvest);
      else
        add_events(record, static_cast<int>(id), harvest.events);
    }
    std::atomic_ref{cpu.tail}.store(tail);
    harvest.end_run();
  }

  /// It is dated back, perhaps to before the wakings that precede it in its ring.
  void add_unseen_switch(const sched_record& record, int cpu, SchedHarvest& harvest) {
    const auto ts = static_cast<std::int64_t>(record.ts);
    harvest.end_run();
    // What has been handed on cannot be put right. So the state before this turn is given up, as by
    // a second leaving, which the tracker counts. Else it would take in the turn's first part.
    if (record.other != 0 && record.ts < drained_until_)
      harvest.events.push_back(
          SchedEvent::switched(ts, cpu, record.other, ThreadState::off_cpu, 0));
    else
      ++unseen_;
    harvest.events.push_back(
        SchedEvent::switched(ts, cpu, record.tid, ThreadState::off_cpu, record.other));
  }

  void add_events(const sched_record& record, int cpu, std::vector<SchedEvent>& events) {
    const auto ts = static_cast<std::int64_t>(record.ts);
    if (record.state == 0) {
      events.push_back(SchedEvent::waking(ts, record.tid, record.other));
      return;
    }
    const auto state = state_of_letter(static_cast<char>(record.state));
    events.push_back(SchedEvent::switched(ts, cpu, record.tid, state, record.other));
    if (state == ThreadState::blocked || record.function != 0 || record.io_wait != 0)
      events.push_back(SchedEvent::reason(ts, record.tid,
                                          record.io_wait != 0 ? IoWait::yes : IoWait::no,
                                          function_at(record.function)));
  }

  FunctionId function_at(std::uint64_t return_address) {
    const auto [entry, added] = function_ids_.try_emplace(return_address);
    if (added && return_address != 0)
      entry->second = functions_.id_of(symbols_.name_at(return_address - 1));
    return entry->second;
  }

  FunctionNames& functions_;
  KernelSymbols symbols_;
  std::unordered_map<std::uint64_t, FunctionId> function_ids_;
  SharedMemory<sched_cpu> cpus_;
  SharedMemory<sched_record> records_;
  std::unique_ptr<ring_buffer, void (*)(ring_buffer*)> ring_{nullptr, ring_buffer__free};
  std::vector<sched_note> notes_;
  int descriptor_ = -1;
  std::uint32_t cpu_count_ = 0;
  std::uint32_t capacity_ = 0;
  std::uint64_t drained_until_ = 0;
  std::uint64_t lost_ = 0;
  std::uint64_t skipped_ = 0;
  std::uint64_t unseen_ = 0;
};

} // namespace

void prepare_sched_programs(bpf_object* programs, bool wanted) {
  constexpr std::string_view prefix = "sched_";
  bpf_program* program = nullptr;
  while ((program = bpf_object__next_program(programs, program)) != nullptr)
    if (std::string_view{bpf_program__name(program)}.starts_with(prefix))
      bpf_program__set_autoload(program, wanted);
  bpf_map* map = nullptr;
  while ((map = bpf_object__next_map(programs, map)) != nullptr)
    if (std::string_view{bpf_map__name(map)}.starts_with(prefix))
      bpf_map__set_autocreate(map, wanted);
  const auto cpus = static_cast<std::uint32_t>(std::max(libbpf_num_possible_cpus(), 1));
  bpf_map__set_max_entries(bpf_object__find_map_by_name(programs, "sched_cpus"), cpus);
  bpf_map__set_max_entries(bpf_object__find_map_by_name(programs, "sched_records"),
                           cpus * records_for_each(cpus));
}

std::unique_ptr<SchedSource> make_bpf_sched_source(bpf_object* programs, bool whole_machine,
                                                   FunctionNames& functions,
                                                   Diagnostics& diagnostics) {
  return std::make_unique<BpfSchedSource>(programs, whole_machine, functions, diagnostics);
}

} // namespace ergon
